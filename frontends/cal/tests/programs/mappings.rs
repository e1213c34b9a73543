use itertools::Itertools;

use crate::{Outcome, PASS, compile};

/// A chain of `y.add`, `u.add` and `add`.
pub const NETWORK: &str = "network Inner() I ==> O: entities add = Pass(); structure I --> add.In; add.Out --> O; end
    network Top() int I ==> : entities y = Inner(); u = Inner(); add = Pass();
    structure I --> y.I; y.O --> u.I { bufferSize = 5; }; u.O --> add.In; end";

fn mapped(name: &str, text: &str) -> Outcome {
    compile(&[("a.cal", &format!("{PASS} {NETWORK}")), (name, text)], "Top")
}

fn partitioned(partitions: &[&[&str]]) -> Outcome {
    let partitions = partitions.iter().enumerate().map(|(number, names)| {
        let instances = names.iter().map(|name| format!(r#"<Instance id="{name}"/>"#)).join("");
        format!("<Partition id=\"{}\">{instances}</Partition>\n", 9 - number)
    });
    mapped("m.xcf", &format!("<Configuration><Partitioning>\n{}</Partitioning></Configuration>", partitions.format("")))
}

fn threads(outcome: &Outcome) -> Vec<usize> {
    outcome.network().instances.iter().map(|instance| instance.partition.unwrap()).collect()
}

#[test]
fn instances_go_by_the_names_of_any_tool() {
    for [y, u, add] in [["y.add", "u.add", "add"], ["y_add", "u_add", "add"], ["add_0", "add_1", "add_r"]] {
        assert_eq!(threads(&partitioned(&[&[u], &[], &[add], &[y]])), [2, 0, 1]);
    }
}

pub const STREAMBLOCKS: &str = r#"<configuration><network id="Top"/>
    <partitioning><partition id="0" pe="x86_64"><instance id="add"/><instance id="add_0"/></partition>
        <partition id="1"><instance id="add_1"/></partition></partitioning>
    <connections><connection source="add_0" source-port="Out" target="add_1" target-port="In" size="7"/>
        <fifo-connection source="" source-port="I" target="add_0" target-port="In" size="3"/></connections>
</configuration>"#;

pub const BXDF: &str = r#"<bxdf network="Top" default-size="16">
    <connection source-actor="u_add" source-port="Out" target-actor="add" target-port="In" size="2"/></bxdf>"#;

#[test]
fn both_kinds_of_file_size_buffers() {
    let outcome = mapped("m.xcf", STREAMBLOCKS);
    assert_eq!(threads(&outcome), [0, 1, 0]);
    assert_eq!(outcome.links(), ["I > y.add.In 3", "y.add.Out > u.add.In 7", "u.add.Out > add.In"]);
    assert_eq!(mapped("m.bxdf", BXDF).links(), ["I > y.add.In 16", "y.add.Out > u.add.In 5", "u.add.Out > add.In 2"]);
}

#[test]
fn errors_in_mappings_have_places() {
    partitioned(&[&["y_add", "u_ad"], &["y_add"]]).refused(&[
        "u_ad: the network has no instance `u_ad` (did you mean `u_add`?)",
        "y_add: `y_add` is mapped twice",
        "<Partitioning>: no partition has `u.add`, `add`",
    ]);
    mapped("m.bxdf", &BXDF.replace(r#""2""#, r#""-2""#))
        .refused(&["-2: the size of a buffer must be a number from 1 to 1073741824"]);
    let outcome = mapped("m.bxdf", &BXDF.replace("u_add", "y_add"));
    assert_eq!(outcome.0.diagnostics[0].message, "no channel leads from `y.add.Out` to `add.In`");
    mapped("m.xcf", "<XDF/>").refused(&["<XDF/>: the root of a mapping is a `Configuration` or a `bxdf` element"]);
}
