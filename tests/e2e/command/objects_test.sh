# shellcheck shell=bash
# ELF objects, through jitdump_add_object() and through GDB's JIT interface; and Intel's JIT API.
# shellcheck source=tests/e2e/support/runtimes.sh
. "$ROOT/tests/e2e/support/runtimes.sh"
# shellcheck source=tests/e2e/support/views.sh
. "$ROOT/tests/e2e/support/views.sh"

# compile COMPILER OUTPUT [OPTIONS]
compile() {
	need_perf
	need "$1"
	workload inlined.c
	"$1" -O2 -g -fomit-frame-pointer -fno-stack-protector -c -o "$2" "${@:3}" inlined.c
}

assert_lines_frames_and_stacks() {
	assert_equal "$(report_rows '"\(.function) \(.file):\(.line)"' --by line --guest "$@" | sed -n 1p)" "leaf $PWD/inlined.c:$(marked_line inlined.c)"
	assert_equal "$(report_rows 'select(.function == "mid" and .total_samples > 20).line' --by line "$@")" \
		"$(grep -n 'calls leaf' inlined.c | cut -d: -f1)" 'the line of the call'
	assert_equal "$(report_rows .function --callers leaf "$@" | sed -n 1,3p | xargs)" 'leaf mid outer'
	assert_equal "$(report_rows 'select(.function == "mid") | "\(.line) \(.compilations)"' "$@")" '12 1' "mid's line and compilations"
	assert_at_least "$(total_percent _start "$@")" 90 'whole stacks'
}

test_an_object_with_unapplied_relocations() {
	local how
	for how in 'cc -gdwarf-5' 'cc -gdwarf-4 -gz' 'clang -gdwarf-5'; do
		# shellcheck disable=SC2086 # with its options
		compile "${how%% *}" inlined.o ${how#* }
		assert_status 0 timeout 100 jitdump record -F 999 --call-graph dwarf -- object_loader run inlined.o
		assert_lines_frames_and_stacks
	done
	assert_status 0 jitdump check perf.data.dumps/*/*/jit-*.dump
	assert_status 0 perf inject --jit -i perf.data -o stock.data
	assert_no_match . err
	assert_share 80 'Loaded: mid' <(perf_rows stock.data sym)
	rm -r perf.data.dumps
	assert_lines_frames_and_stacks -i perf.jit.data
}

test_an_object_with_no_unwind_rules() {
	need_x86_64
	compile cc inlined.o -fno-asynchronous-unwind-tables
	assert_status 0 timeout 100 jitdump record -F 999 --call-graph dwarf -- object_loader run inlined.o
	assert_lines_frames_and_stacks
}

test_an_object_is_replayed_into_a_later_dump() {
	compile cc inlined.o
	JITDUMP=track record -F 999 --call-graph dwarf -- object_loader late inlined.o
	assert_lines_frames_and_stacks
}

test_the_sampler_walks_through_an_object() {
	compile cc inlined.o
	JITDUMP_PROFILE=3,out=own.folded assert_status 0 timeout 100 object_loader run inlined.o
	assert_match 'main [^;]*;outer [^;]*;mid .Loaded. [0-9]{2,}$' own.folded
}

test_a_damaged_object_gives_an_error_and_no_harm() {
	local refused for_null for_huge
	compile cc inlined.o
	JITDUMP=dump,flat,dir=. assert_status 0 timeout 100 object_loader damage inlined.o
	read -r refused for_null for_huge <out
	assert_at_least "$refused" 100 'changes that were refused'
	assert_equal "$for_null $for_huge" '-8 -7' 'ENOEXEC and E2BIG'
	assert_no_match 'Cut: ' jit-*.dump
	assert_status 0 decoded jit-*.dump code
}

test_the_orc_example() {
	need llvm-config c++
	compile clang inlined.ll -S -emit-llvm
	# shellcheck disable=SC2046 # llvm-config prints several words
	c++ -O0 -o orc -I"$ROOT/libjitdump/include" "$ROOT/docs/examples/with_orc.cc" "$BUILD/lib/libjitdump.a" \
		$(llvm-config --cxxflags --ldflags --libs)
	assert_status 0 timeout 100 jitdump record -F 999 --call-graph dwarf -- ./orc inlined.ll
	assert_lines_frames_and_stacks
	assert_match 'inlined.c:8 +s = ' <(jitdump annotate leaf)
}

test_objects_listed_for_gdb_below_a_shell() {
	compile cc inlined.o
	assert_status 0 timeout 100 jitdump record -F 999 --call-graph dwarf -- sh -c 'object_loader gdb inlined.o; true'
	assert_lines_frames_and_stacks
	assert_lines_frames_and_stacks -i perf.jit.data
	assert_status 0 timeout 100 jitdump record --runtime none -- object_loader gdb inlined.o
	assert_equal "$(self_percent leaf)" 0 'time in leaf with --runtime none'
}

test_a_new_object_with_the_old_ones_addresses() {
	compile cc first.o
	compile cc second.o -Dleaf=leag -Dmid=mie
	assert_status 0 timeout 100 jitdump record -- object_loader gdb first.o second.o
	assert_self 80 leaf --to 40%
	assert_self 80 leag --from 60%
}

test_code_that_is_told_to_both_perf_and_gdb_counts_once() {
	need lli
	compile clang inlined.ll -S -emit-llvm
	assert_status 0 timeout 100 jitdump record -- lli inlined.ll
	assert_equal "$(report_rows 'select(.function == "mid").compilations')" 1 compilations
}

test_onednn_through_intels_api() {
	need_perf
	need_x86_64
	cc -x c -o multiply - -ldnnl <<-END || skip 'oneDNN is not installed'
		#include <dnnl.h>
		static float a[512 * 512], b[512 * 512], c[512 * 512];
		int main(void) { for (int i = 0; i < 150; i++) dnnl_sgemm('N', 'N', 512, 512, 512, 1, a, 512, b, 512, 0, c, 512); }
	END
	OMP_NUM_THREADS=1 assert_status 0 timeout 100 jitdump record -- ./multiply
	assert_match 'unnamed +0[.]0%' err
	assert_match 'gemm' <(report_rows 'select(.tiers[0].tier == "Compiled").function' | sed -n 1p)
}
