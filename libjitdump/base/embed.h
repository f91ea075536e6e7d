/* Makes a file's text a string, at build time. The path is from the project's root. */
#ifndef JD_BASE_EMBED_H
#define JD_BASE_EMBED_H

#define JD_EMBED(name, path)                                                                    \
	__asm__(".pushsection .rodata\n" #name ": .incbin \"" path "\"\n.byte 0\n.popsection"); \
	extern const char(name)[] __attribute__((visibility("hidden")))

#endif
