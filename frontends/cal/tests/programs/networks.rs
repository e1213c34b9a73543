use itertools::Itertools;
use raise_cal::Severity;
use raise_scop::Type;

use crate::{PASS, compile, nl};

const SCALE: &str = "actor Scale(int k = 1) int In ==> int Out: action In:[x] ==> Out:[k * x] end end";

pub const INNER: &str = r#"<XDF name="Inner">
    <Port kind="Input" name="I"/><Port kind="Output" name="O"/>
    <Decl kind="Param" name="n"><Type name="int"/></Decl>
    <Decl kind="Param" name="unused"><Type name="bool"/></Decl>
    <Decl kind="Variable" name="v"><Expr kind="BinOpSeq">
        <Expr kind="Literal" literal-kind="Integer" value="1"/><Op name="+"/>
        <Expr kind="Var" name="n"/><Op name="*"/><Expr kind="Literal" literal-kind="Integer" value="10"/>
    </Expr></Decl>
    <Instance id="s"><Class name="Scale"/><Parameter name="k"><Expr kind="Var" name="v"/></Parameter></Instance>
    <Connection src="" src-port="I" dst="s" dst-port="In">
        <Attribute kind="Value" name="bufferSize"><Expr kind="Var" name="n"/></Attribute>
    </Connection>
    <Connection src="s" src-port="Out" dst="" dst-port="O"/>
</XDF>"#;

pub const OUTER: &str = r#"<?xml version="1.0"?><XDF name="Outer">
    <Port kind="Input" name="I"><Type name="int"/></Port>
    <Instance id="a"><Class name="p.Inner"/>
        <Parameter name="n"><Expr kind="Literal" literal-kind="Integer" value="2"/></Parameter></Instance>
    <Instance id="b"><Class name="p.Inner"/>
        <Parameter name="n"><Expr kind="Literal" literal-kind="Integer" value="3"/></Parameter></Instance>
    <Connection src="" src-port="I" dst="a" dst-port="I"/>
    <Connection src="a" src-port="O" dst="b" dst-port="I">
        <Attribute kind="Value" name="bufferSize"><Expr kind="Literal" literal-kind="Integer" value="64"/></Attribute>
    </Connection>
</XDF>"#;

#[test]
fn xdf_is_flattened_with_its_parameters() {
    let outcome = compile(&[("Scale.cal", SCALE), ("p/Inner.xdf", INNER), ("p/Outer.xdf", OUTER)], "p.Outer");
    assert_eq!(outcome.instances(), ["a.s(21)", "b.s(31)"]);
    assert_eq!(outcome.links(), ["I > a.s.In 2", "a.s.Out > b.s.In 64"]);
}

#[test]
fn a_parameter_of_xdf_needs_a_value_if_it_is_used() {
    let outcome = compile(&[("Scale.cal", SCALE), ("Inner.xdf", INNER)], "Inner");
    assert!(outcome.messages(Severity::Error).contains(&"n: the parameter `n` needs a value".into()));
    assert!(outcome.0.result.is_none());
}

#[test]
fn nl_has_lists_conditions_and_loops() {
    let outcome = nl(&format!(
        "{SCALE} network Top(int n = 3) int In ==> int Out:
        var function square(int x) --> int : x * x end
        entities
            row = [Scale(k = square(i)) : for int i in 1 .. n + 1, i != 2];
            last = if n > 5 then Pass() else Scale(k = -1) end;
        structure
            foreach int i in 0 .. n - 1 do
                if i = 0 then In --> row[i].In; else row[i - 1].Out --> row[i].In {{ bufferSize = 8 * i; }}; end
            end
            row[n - 1].Out --> last.In; last.Out --> Out;
        end"
    ));
    assert_eq!(outcome.instances(), ["row[0](1)", "row[1](9)", "row[2](16)", "last(-1)"]);
    assert_eq!(
        outcome.links(),
        [
            "In > row[0].In",
            "row[0].Out > row[1].In 8",
            "row[1].Out > row[2].In 16",
            "row[2].Out > last.In",
            "last.Out > Out"
        ]
    );
}

#[test]
fn ports_fan_out_stay_open_and_form_cycles() {
    let outcome = nl("network Wire() I ==> O: structure I --> O; end
        network Top() ==> : entities a = Pass(); b = Pass(); c = Pass(); w = Wire(); knot = Wire();
        structure a.Out --> w.I; w.O --> a.In; w.O --> b.In; knot.O --> knot.I; knot.O --> c.In; end");
    assert_eq!(outcome.links(), ["a.Out > a.In", "a.Out > b.In"]);
    assert_eq!(outcome.messages(Severity::Warning), ["c: nothing writes to `c.In`"]);
}

#[test]
fn a_lone_actor_is_a_network_with_its_ports() {
    assert_eq!(compile(&[("Pass.cal", PASS)], "Pass").links(), ["In > Pass.In", "Pass.Out > Out"]);
}

#[test]
fn instances_share_an_actor_if_parameters_and_tokens_agree() {
    let outcome = nl(&format!(
        "{SCALE} network Top() int(size=32) A, int(size=20) B, uint(size=8) C ==> :
        entities a = Scale(k = 2); b = Scale(k = 1 + 1); c = Scale(k = 2); d = Scale(k = 3);
        structure A --> a.In; B --> b.In; C --> c.In; A --> d.In; end"
    ));
    let network = outcome.network();
    assert_eq!(network.instances.iter().map(|instance| instance.actor).collect_vec(), [0, 0, 1, 2]);
    assert_eq!(network.actors[1].inputs[0].token, Type::Int { bits: 8, signed: false });
}

#[test]
fn entities_take_types() {
    let generic = "actor Id(type T) T In ==> T Out: action In:[x] ==> Out:[x] end end
        network Wrap(type U) U In ==> U Out: entities id = Id(T : U); structure In --> id.In; id.Out --> Out; end";
    let outcome =
        nl(&format!("{generic} network Top() ==> : entities a = Wrap(U : float); b = Id(T : uint(size=9)); end"));
    let tokens = outcome.network().actors.iter().map(|actor| actor.outputs[0].token).collect_vec();
    assert_eq!(tokens, [Type::F32, Type::Int { bits: 16, signed: false }]);
    nl(&format!("{generic} network Top() ==> : entities a = Id(); b = Id(T = 1); end"))
        .refused(&["a: the parameter `T` needs a type", "T: `T` takes a type, as in `T : int`"]);
}

#[test]
fn errors_in_connections_come_together() {
    nl("actor Flag() ==> bool Out: end
        network Top() int In ==> : entities first = Pass(); row = [Pass(), Pass()]; flag = Flag(); lost = Missing();
        structure
            In --> frist.In; In --> first.Inn; first.In --> row[0].In; In --> row[2].In; In --> row.In;
            In --> first.In; row[0].Out --> first.In; In --> row[0].In { bufferSize = 0; };
            flag.Out --> row[1].In; lost.Out --> lost.In;
        end")
    .refused(&[
        "Missing: cannot find the actor or network `Missing`",
        "frist: the network has no instance `frist` (did you mean `first`?)",
        "Inn: `first` has no input `Inn` (did you mean `In`?)",
        "In: a connection cannot start at `In`, which is an input of `first`",
        "2: the subscript 2 is outside 2 entities",
        "row: `row` is a list of entities, so it needs a subscript",
        "row[0].Out --> first.In: two connections end at the port `In`",
        "0: the size of a buffer must be from 1 to 1073741824, but is 0",
        "flag.Out --> row[1].In: tokens of `bool` cannot be read as `int`",
    ]);
}

#[test]
fn errors_in_instances_come_together() {
    nl("actor A(int k) ==> : end network Top() ==> : entities a = A(); b = A(k = 1, k = 2); c = A(k = 1, l = 2); c = Pass(); end")
        .refused(&[
            "a: the parameter `k` needs a value",
            "k: `k` is given twice",
            "l: `A` has no parameter `l`",
            "c: `c` is declared twice",
        ]);
    compile(&[("N.xdf", "<XDF/>")], "N").refused(&["<XDF/>: the network has no actors and no connections"]);
}

#[test]
fn recursion_must_end() {
    nl("network Top() ==> : entities a = B(); b = B(); end network B() ==> : entities c = Top(); d = Top(); end")
        .refused(&["c: the network `Top` contains itself"]);
    nl("network Top(int n = 0) ==> : entities a = Top(n = n + 1); b = Top(n = n + 2); end")
        .refused(&["a: networks are nested more than 200 deep"]);
    let tree = nl(
        "network Top(int n = 2) ==> : entities t = if n = 0 then Pass() else [Top(n = n - 1) : for i in 1 .. 2] end; end",
    );
    assert_eq!(tree.instances(), ["t[0].t[0].t()", "t[0].t[1].t()", "t[1].t[0].t()", "t[1].t[1].t()"]);
}

#[test]
fn huge_networks_are_refused() {
    nl("actor Wide() int In[5000] ==> : end network Top() ==> : entities a = [Wide() : for i in 0 .. 500]; end")
        .refused(&["a: a network may have at most 200000 instances and 2000000 ports"]);
    nl("network Top() ==> : entities a = [Pass() : for i in 0 .. 1000000]; end")
        .refused(&["0 .. 1000000: generators may take at most 1000000 values in all at compile time"]);
}

#[test]
fn a_long_chain_has_one_actor() {
    let outcome = nl("network Top() int In ==> : entities a = [Pass() : for i in 1 .. 7500];
        structure In --> a[0].In; foreach i in 1 .. 7499 do a[i - 1].Out --> a[i].In; end end");
    let network = outcome.network();
    assert_eq!((network.actors.len(), network.instances.len(), network.links.len()), (1, 7500, 7500));
}
