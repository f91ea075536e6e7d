// A function made with AsmJit, with a source line for each group of instructions.
#include <asmjit/x86.h>
#include <ctime>
#include <jitdump.h>
#include <memory>

int main()
{
	using namespace asmjit;
	JitRuntime runtime;
	CodeHolder holder;

	holder.init(runtime.environment());

	/* asmjit */
	x86::Assembler a(&holder);
	std::unique_ptr<jitdump_builder, void (*)(jitdump_builder *)> b(jitdump_begin(),
									jitdump_discard);
	auto line = [&](uint32_t number) {
		jitdump_line(b.get(), uint32_t(a.offset()), 0, nullptr, number, 0);
	};
	Label again = a.newLabel();

	line(2);
	a.bind(again);
	a.dec(x86::rdi);
	a.jnz(again);
	line(3);
	a.ret();

	void (*function)(long) = nullptr;

	if (runtime.add(&function, &holder) != kErrorOk)
		return 1;

	jitdump_code code = {};

	code.struct_size = sizeof(code);
	code.addr = reinterpret_cast<const void *>(function);
	code.size = holder.codeSize();
	code.name = "count_down";
	code.file = "count.toy";
	jitdump_commit(b.release(), &code);
	/* end */

	while (std::clock() < CLOCKS_PER_SEC / 5)
		function(1000000);
	jitdump_remove(code.addr, code.size);
	return runtime.release(function) == kErrorOk ? 0 : 1;
}
