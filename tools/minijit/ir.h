/* The Optimized tier's IR: three-address code on variables, with small callees inlined. */
#ifndef MINIJIT_IR_H
#define MINIJIT_IR_H

#include "bytecode.h"

enum ir_kind { IR_MOVE, IR_BINARY, IR_LABEL, IR_JUMP, IR_JUMPZ, IR_CALL, IR_PRINT, IR_RETURN };

struct ir_value {
	enum { IR_NONE, IR_VARIABLE, IR_CONSTANT } kind;
	int64_t number;
};

struct ir_op {
	enum ir_kind kind;
	struct ir_value result, inputs[MAX_PARAMETERS]; /* IR_NONE where unused */
	uint32_t label;
	uint32_t frame; /* index into ir.frames */
	const struct instruction
		*origin;     /* in the frame's function; gives the operator or callee */
	uint32_t loop_depth; /* with the loops around inlined calls */
};

/* The function itself (frame 0) or an inlined call. A caller precedes its callees. */
struct ir_frame {
	const struct function *function;
	uint32_t caller;
	const struct instruction *call;
};

/* The function's parameters are the first variables. */
struct ir {
	struct ir_op *ops;
	struct ir_frame *frames;
	uint32_t op_count, frame_count, variable_count, label_count;
};

void ir_init(struct ir *ir, const struct function *function);
void ir_deinit(struct ir *ir);

/* Writes text such as "mod v3, v1, v2". */
void ir_format(const struct ir_op *op, char *text, size_t size);

#endif
