/* Listings for programs, with every row. */
#include "commands/annotate/listing.h"

#include "support/printer.h"

static const char *const kinds[] = {
	[ROW_LINE] = "line",   [ROW_OP] = "op",
	[ROW_LABEL] = "label", [ROW_INSTRUCTION] = "instruction",
	[ROW_DATA] = "data",   [ROW_OFFSET] = "offset",
};

static void print_if_known(struct printer *printer, const char *key, uint64_t number,
			   uint64_t unknown)
{
	if (number != unknown)
		print_number(printer, key, number);
	else
		print_text(printer, key, NULL);
}

static void print_row(struct printer *printer, const struct jd_code *code, const struct row *row)
{
	begin_row(printer);
	print_text(printer, "kind", kinds[row->kind]);
	print_number(printer, "depth", row->level);
	print_number(printer, "offset", row->start);
	print_number(printer, "bytes", row->end - row->start);
	print_text(printer, "text", row->text);
	if (row->kind == ROW_LINE) {
		print_text(printer, "function", jd_frame_function(code, row->position.frame).name);
		print_boolean(printer, "inlined", row->position.frame);
		print_text(printer, "file", row->position.file[0] ? row->position.file : NULL);
		print_if_known(printer, "line", row->position.line, 0);
		print_if_known(printer, "column", row->position.column, 0);
	} else if (row->kind == ROW_OP) {
		print_if_known(printer, "bytecode_offset", row->bytecode_offset, JD_NONE);
	} else if (is_code_row(row)) {
		print_text(printer, "target", row->target);
		print_boolean(printer, "patched", row->is_patched);
	}
	print_number(printer, "samples", row->samples);
	print_number(printer, "weight", row->weight);
	end_item(printer);
}

static void print_listing(struct printer *printer, const struct listing *listing)
{
	const struct jd_code *code = listing->blob->code;

	begin_row(printer);
	print_text(printer, "symbol", listing->blob->symbol);
	print_text(printer, "tier", code->function.tier[0] ? code->function.tier : NULL);
	print_boolean(printer, "inlined", !listing->part->has_frame[0]);
	print_number(printer, "bytes", code->size);
	print_number(printer, "copies", listing->part->sampled->copies);
	print_number(printer, "samples", listing->part->samples);
	print_number(printer, "weight", listing->part->weight);
	begin_list(printer, "rows");
	FOR_EACH(row, listing->rows)
		print_row(printer, code, row);
	end_list(printer);
	end_item(printer);
}

void print_json_listings(const struct choice *choice, struct hits *hits,
			 const struct listing_view *view)
{
	struct source_texts texts = { .sources = &hits->machine.sources };
	struct printer printer = { stdout, .is_json = true };

	begin_row(&printer);
	print_text(&printer, "function", choice->label);
	print_number(&printer, "samples", choice->samples);
	print_number(&printer, "weight", choice->weight);
	print_number(&printer, "recording_weight", hits->weight);
	print_boolean(&printer, "skid_corrected", hits->skid.was_corrected);
	begin_list(&printer, "compilations");
	for (size_t i = 0; i < jd_min(choice->parts.count, view->limit) && !ferror(stdout); i++) {
		struct listing listing;

		listing_init(&listing, &choice->parts.items[i], &hits->machine, &texts);
		print_listing(&printer, &listing);
		listing_deinit(&listing);
	}
	end_list(&printer);
	end_item(&printer);
	putchar('\n');
	source_texts_deinit(&texts);
}
