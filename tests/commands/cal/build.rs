//! What `raise cal` makes, and what it refuses.

use super::project;
use crate::project::{Project, assert_contains};

const COUNTER: &str = "
namespace demo:
  external function scale(int x) --> int end
  actor Count(int LAST) ==> int Out :
    int next := 1;
    action ==> Out:[scale(next - 1)] guard next <= LAST do next := next + 1; end
  end
  actor Show() int In ==> :
    action In:[x] ==> do println(\"\" + x); end
  end
  network Top(int LAST = 3) ==> :
  entities count = Count(LAST = LAST); show = Show();
  structure count.Out --> show.In;
  end
end";

#[test]
fn mlir_opt_reads_the_dialect_and_its_lowering() {
    let project = project();
    project.succeeds("raise cal dialect >dpn.irdl.mlir");
    for network in ["filters.Downsample", "genes.SmithWaterman", "blocks.Multiply"] {
        let text = project.succeeds(&format!(
            "raise cal build -I cal {network} --emit=mlir -o lowered.mlir
             mlir-opt-22 lowered.mlir -o checked.mlir
             raise cal build -I cal {network} --emit=dpn -o network.mlir
             mlir-opt-22 --irdl-file=dpn.irdl.mlir network.mlir"
        ));
        for operation in ["network", "actor_instance", "link", "actor", "port", "action", "action_body"] {
            assert_contains(&text, &format!("\"dpn.{operation}\""));
        }
    }
    assert_contains(&String::from_utf8(project.read("network.mlir")).unwrap(), "linalg.batch_matmul");
}

#[test]
fn a_drawing_has_the_instances_and_their_links() {
    insta::assert_snapshot!(project().succeeds("raise cal build -I cal filters.Downsample --emit=dot"));
}

#[test]
fn externals_link_from_c_and_a_missing_one_is_located() {
    let project = Project::new();
    project.write("demo.cal", COUNTER);
    project.write("scale.c", "int scale(int x) { return 10 * x; }");
    assert_eq!(project.succeeds("raise cal run demo.Top scale.c -D LAST=4 -- -c 2"), "10\n20\n30\n40\n");
    let message = project.fails("raise cal build demo.Top");
    assert_contains(&message, "nothing defines the external `scale`");
    assert_contains(&message, "demo.cal:3:");
    project.succeeds("test ! -e Top");
    project.assert_no_temporaries();
}

#[test]
fn two_libraries_step_in_one_program() {
    let project = project();
    project.write(
        "main.c",
        r#"#include <stdio.h>
        #include "half.h"
        #include "product.h"
        int main(void) {
          filters_Decimate *half = filters_Decimate_init(0, NULL);
          blocks_Multiply *product = blocks_Multiply_init(0, NULL);
          int16_t samples[] = {1, 2, 3, 4, 5, 6, 7, 8, 9}, kept[9];
          filters_Decimate_push_In(half, samples, 9);
          while (filters_Decimate_step(half) > 0) {}
          int32_t count = filters_Decimate_pop_Out(half, kept, 9), a[4] = {kept[0], kept[1], kept[2], kept[3]}, c[4];
          blocks_Multiply_push_A(product, a, 4);
          blocks_Multiply_push_B(product, a, 4);
          while (blocks_Multiply_step(product) > 0) {}
          count += blocks_Multiply_pop_C(product, c, 4);
          printf("%d: %d %d %d %d\n", count, c[0], c[1], c[2], c[3]);
          filters_Decimate_destroy(half);
          blocks_Multiply_destroy(product);
        }"#,
    );
    for extension in ["a", "so"] {
        let printed = project.succeeds(&format!(
            "raise cal build -I cal filters.Decimate -D FACTOR=2 -o libhalf.{extension}
             raise cal build -I cal blocks.Multiply -D N=2 -o libproduct.{extension}
             gcc -Wall -Werror main.c ./libhalf.{extension} ./libproduct.{extension} -lm -pthread
             ./a.out"
        ));
        assert_eq!(printed, "8: 16 24 40 64\n");
    }
}

#[test]
fn a_deadlock_names_who_waits() {
    let project = Project::new();
    project.write(
        "stuck.cal",
        "actor Source() ==> int Out : int n := 0; action ==> Out:[n] do n := n + 1; end end
         actor Add() int A, int B ==> int Sum : action A:[a], B:[b] ==> Sum:[a + b] end end
         network Stuck() ==> : entities source = Source(); add = Add();
         structure source.Out --> add.A {bufferSize = 4;}; add.Sum --> add.B; end",
    );
    let message = project.fails("raise cal run Stuck");
    for part in ["deadlock", "source.Out", "add.B"] {
        assert_contains(&message, part);
    }
}

#[test]
fn a_source_that_nobody_hears_does_not_keep_the_network_going() {
    let project = Project::new();
    project.write("Count.cal", "actor Count() ==> int Out : int n := 0; action ==> Out:[n] do n := n + 1; end end");
    project.write("Idle.cal", "network Idle() ==> : entities count = Count(); end");
    project.succeeds("raise cal build Idle; timeout 60 ./Idle");
}

#[test]
fn errors_come_together_and_no_source_is_replaced() {
    let project = Project::new();
    project.write("Bad.cal", "actor Bad() int In ==> int Out :\n  action In:[x] ==> Out:[y] end\n  bool b := 3;\nend");
    let message = project.fails("raise cal build Bad.cal");
    assert_contains(&message, "Bad.cal:2:26");
    assert_contains(&message, "Bad.cal:3:");
    project.write("demo.cal", COUNTER);
    project.fails("raise cal build demo.Top --emit=dot -o demo.cal");
    assert_eq!(project.read("demo.cal"), COUNTER.as_bytes());
    project.succeeds("echo 'int scale(int x) { return x; }' >scale.h; gcc -xc -c scale.h; cat scale.h scale.o >both");
    assert_contains(&project.fails("raise cal build demo.Top scale.o -o scale.o"), "would replace the input");
    assert_contains(&project.fails("raise cal build demo.Top scale.o -o libscale.a"), "would replace `scale.h`");
    project.succeeds("cat scale.h scale.o | cmp - both");
    assert_contains(&project.fails("raise cal build demo.Top Bad.cal"), "found through -I");
}

#[test]
fn what_would_go_wrong_at_run_time_is_located() {
    let project = Project::new();
    project.write("Echo.cal", "actor Echo() String In ==> : action In:[line] ==> do println(line); end end");
    assert_contains(&project.fails("raise cal build Echo.cal"), "no file can hold the strings of the port `In`");
    project.write(
        "Short.cal",
        "actor Short() ==> : int a[2]; procedure clear(int l[4]) begin l[1] := 0; end initialize ==> do clear(a); end end",
    );
    assert_contains(&project.succeeds("raise cal build Short.cal --emit=dot 2>&1"), "must not go past the end");
}

#[test]
fn a_chain_of_thousands_passes_every_token() {
    let project = Project::new();
    project.write(
        "chain.cal",
        "actor Pass() int In ==> int Out : action In:[x] ==> Out:[x] end end
         network Chain(int N = 7500) int In ==> int Out : entities pass = [Pass() : for int i in 1 .. N];
         structure In --> pass[0].In; pass[N - 1].Out --> Out;
         foreach int i in 1 .. N - 1 do pass[i - 1].Out --> pass[i].In; end end",
    );
    project.succeeds("seq 10000 19999 >in; raise cal run Chain -- in out; cmp in out");
}
