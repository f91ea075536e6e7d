#ifndef AGENT_OPCODES_H
#define AGENT_OPCODES_H

/* The mnemonic of a JVM instruction, as javap prints it, or "unknown". */
const char *opcode_name(unsigned char opcode);

#endif
