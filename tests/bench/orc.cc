// Compiles each LLVM IR file on ORC as a module of its own, and tells a listener of each object.
// Usage: orc jitdump|perf FILE...
// Prints the microseconds spent in the listener, and those spent on all the rest of compiling.
#include <jitdump.h>
#include <llvm/ExecutionEngine/JITEventListener.h>
#include <llvm/ExecutionEngine/Orc/LLJIT.h>
#include <llvm/ExecutionEngine/Orc/RTDyldObjectLinkingLayer.h>
#include <llvm/IRReader/IRReader.h>
#include <llvm/Support/SourceMgr.h>
#include <llvm/Support/TargetSelect.h>

#include <chrono>

using namespace llvm;
using Clock = std::chrono::steady_clock;

struct TimedListener : JITEventListener {
	JITEventListener *peer = nullptr;
	Clock::duration spent{};

	void notifyObjectLoaded(ObjectKey key, const object::ObjectFile &file,
				const RuntimeDyld::LoadedObjectInfo &loaded) override
	{
		auto start = Clock::now();

		if (peer) {
			peer->notifyObjectLoaded(key, file, loaded);
		} else {
			auto with_addresses = loaded.getObjectForDebug(file);
			StringRef elf = with_addresses.getBinary()->getData();

			if (jitdump_add_object(elf.data(), elf.size(), "ORC"))
				report_fatal_error("jitdump_add_object failed");
		}
		spent += Clock::now() - start;
	}
};

static long microseconds(Clock::duration time)
{
	return std::chrono::duration_cast<std::chrono::microseconds>(time).count();
}

int main(int argc, char **argv)
{
	InitializeNativeTarget();
	InitializeNativeTargetAsmPrinter();

	TimedListener listener;
	Clock::duration total{};
	auto jit = cantFail(orc::LLJITBuilder().create());

	if (StringRef(argv[1]) == "perf" &&
	    !(listener.peer = JITEventListener::createPerfJITEventListener()))
		report_fatal_error("this LLVM has no perf listener");
	static_cast<orc::RTDyldObjectLinkingLayer &>(jit->getObjLinkingLayer())
		.registerJITEventListener(listener);
	for (int i = 2; i < argc; i++) {
		SMDiagnostic problem;
		auto context = std::make_unique<LLVMContext>();
		auto module = parseIRFile(argv[i], problem, *context);
		auto &library = cantFail(jit->createJITDylib(std::to_string(i)));

		if (!module)
			report_fatal_error(problem.getMessage());
		library.addGenerator(
			cantFail(orc::DynamicLibrarySearchGenerator::GetForCurrentProcess(0)));

		std::string name =
			std::find_if(module->begin(), module->end(),
				     [](const Function &f) {
					     return !f.isDeclaration() && f.hasExternalLinkage();
				     })
				->getName()
				.str();
		auto start = Clock::now();

		cantFail(jit->addIRModule(library, { std::move(module), std::move(context) }));
		cantFail(jit->lookup(library, name));
		total += Clock::now() - start;
	}
	outs() << microseconds(listener.spent) << ' ' << microseconds(total - listener.spent)
	       << '\n';
}
