/* The file itself: markup, style, script, and the JSON, which is compressed and in base64. */
#include "commands/page/page.h"

#include "base/embed.h"
#include "support/messages.h"
#include "support/staging.h"

#include <jitdump.h>
#include <resolv.h>
#include <strings.h>
#include <zlib.h>

/* build.mk joins the files of web/ into this one, which lacks only the data and its end. */
JD_EMBED(page_start, PAGE_START);

bool is_page_path(const char *path)
{
	const char *dot = strrchr(path, '.');

	return dot && (!strcasecmp(dot, ".html") || !strcasecmp(dot, ".htm"));
}

void page_init(struct page *page, const struct query *query, bool omits_source)
{
	*page = (struct page){ query, omits_source, .json.is_json = true };
	must((page->json.out = open_memstream(&page->text, &page->size)));
}

void page_deinit(struct page *page)
{
	for (unsigned i = 0; i < page->count; i++) {
		jd_buffer_deinit(&page->recordings[i].messages);
		free(page->recordings[i].samples.items);
		free(page->recordings[i].candidates.items);
	}
	fclose(page->json.out);
	free(page->text);
	jd_strings_deinit(&page->strings);
	jd_strings_deinit(&page->tiers);
	jd_set_deinit(&page->functions);
}

static void finish_json(struct page *page)
{
	struct printer *json = &page->json;

	end_list(json);
	begin_list(json, "code");
	for (unsigned i = 0; i < page->count; i++)
		print_page_listings(page, &page->recordings[i]);
	end_list(json);
	print_page_tables(page);
	print_boolean(json, "omitsSource", page->omits_source);
	print_text(json, "version", JITDUMP_VERSION);
	end_item(json);
	must(!fflush(json->out) && !ferror(json->out));
}

/* No character of base64 means anything in HTML, so no name or source line can. */
static void write_html(const struct page *page, FILE *out)
{
	uLongf size = compressBound(page->size);
	uint8_t *packed = xmalloc(size);

	must(compress(packed, &size, (const uint8_t *)page->text, page->size) == Z_OK);

	size_t room = (size + 2) / 3 * 4 + 1;
	char *encoded = xmalloc(room);

	must(b64_ntop(packed, size, encoded, room) >= 0);
	fprintf(out, "%s<script type=\"text/plain\" id=\"data\">%s</script>\n</body>\n</html>\n",
		page_start, encoded);
	free(encoded);
	free(packed);
}

bool page_write(struct page *page, struct jd_output_file *file)
{
	finish_json(page);
	write_html(page, file->stream);
	if (!staged_close(file) || !staged_publish(file))
		return false;
	if (file->temporary)
		notice("wrote %s; open it in a browser, with or without a network", file->path);
	if (page->has_source)
		notice("the page holds the source text of the hottest functions; --no-source leaves it out");
	return true;
}
