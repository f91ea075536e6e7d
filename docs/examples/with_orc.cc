// Runs main() of an LLVM IR file on ORC.
// c++ with_orc.cc $(llvm-config --cxxflags --ldflags --libs) $(pkg-config --cflags --libs jitdump)
#include <jitdump.h>
#include <llvm/ExecutionEngine/JITEventListener.h>
#include <llvm/ExecutionEngine/Orc/LLJIT.h>
#include <llvm/ExecutionEngine/Orc/RTDyldObjectLinkingLayer.h>
#include <llvm/IRReader/IRReader.h>
#include <llvm/Support/SourceMgr.h>
#include <llvm/Support/TargetSelect.h>

using namespace llvm;

struct Listener : JITEventListener {
	void notifyObjectLoaded(ObjectKey, const object::ObjectFile &file,
				const RuntimeDyld::LoadedObjectInfo &loaded) override
	{
		auto with_addresses = loaded.getObjectForDebug(file);
		StringRef elf = with_addresses.getBinary()->getData();

		jitdump_add_object(elf.data(), elf.size(), "ORC");
	}
};

int main(int, char **argv)
{
	InitializeNativeTarget();
	InitializeNativeTargetAsmPrinter();

	Listener listener;
	SMDiagnostic problem;
	auto context = std::make_unique<LLVMContext>();
	auto module = parseIRFile(argv[1], problem, *context);
	auto jit = cantFail(orc::LLJITBuilder().create());

	if (!module) {
		problem.print(argv[0], errs());
		return 1;
	}
	if (jitdump_enabled())
		static_cast<orc::RTDyldObjectLinkingLayer &>(jit->getObjLinkingLayer())
			.registerJITEventListener(listener);
	jit->getMainJITDylib().addGenerator(
		cantFail(orc::DynamicLibrarySearchGenerator::GetForCurrentProcess(0)));
	cantFail(jit->addIRModule({ std::move(module), std::move(context) }));
	return reinterpret_cast<int (*)()>(cantFail(jit->lookup("main")).getAddress())();
}
