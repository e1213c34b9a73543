use itertools::Itertools;
use raise_dpn::{Port, Rate};

use crate::nl;

/// A line for each state that the actor `Top` can reach, with what each of its transitions does, in order.
#[track_caller]
fn machine(text: &str) -> Vec<String> {
    let outcome = nl(text);
    let actor = &outcome.network().actors[0];
    let (mut reached, mut lines) = (vec![0], Vec::new());
    while let Some(&state) = reached.get(lines.len()) {
        let transitions = actor.states[state].transitions.iter().map(|transition| {
            let action = &actor.actions[transition.action];
            let rates = |rates: &[Rate], ports: &[Port], mark| {
                rates.iter().map(|rate| format!("{}{mark}{} ", ports[rate.port].name, rate.tokens)).join("")
            };
            reached.extend((!reached.contains(&transition.next)).then_some(transition.next));
            let next = reached.iter().position(|&state| state == transition.next).unwrap();
            let guard = if action.guard.is_some() { "if " } else { "" };
            format!(
                "{guard}{}{}> {next}",
                rates(&action.inputs, &actor.inputs, '?'),
                rates(&action.outputs, &actor.outputs, '!')
            )
        });
        lines.push(transitions.collect_vec().join(", "));
    }
    lines
}

fn process(text: &str) -> String {
    format!("actor Top() int In ==> int Out: int x; int a[4]; {text} end")
}

#[test]
fn a_process_waits_at_each_read_and_write() {
    assert_eq!(machine(&process("repeat In --> x; x := x + 1; Out <-- x, x; end")), ["In?1 > 1", "Out!2 > 0"]);
    assert_eq!(
        machine(&process("do x := 1; In --> a repeat 4; Out <-- a[x]; end")),
        ["> 1", "In?4 > 2", "Out!1 > 3", ""]
    );
    assert_eq!(machine(&process("repeat end")), [""]);
}

#[test]
fn control_becomes_states_only_around_ports() {
    let text = "repeat In --> x; while x > 9 do x := x / 2; end while x > 0 do if x = 3 then Out <-- x; end x := x - 1; end end";
    assert_eq!(machine(&process(text)), ["In?1 > 1", "if > 2, > 0", "if > 3, > 4", "Out!1 > 4", "> 1"]);
}

#[test]
fn variables_of_a_process_become_state() {
    let text =
        "repeat foreach uint(size=2) x in 0 .. 3 do begin var bool a := x > 1 do if a then Out <-- x; end end end end";
    assert!(machine(&process(text)).iter().any(|line| line.starts_with("Out!1")));
    nl(&process("repeat begin var y = 1 do Out <-- y; end end"))
        .refused(&["y: a variable that lives across a read or a write needs a type"]);
    nl(&process("repeat foreach y in a do Out <-- y; end end"))
        .refused(&["a: reads and writes in loops over lists are not supported"]);
    nl(&process("repeat Out --> x; end")).refused(&["Out: the actor has no input `Out`"]);
}

#[test]
fn generators_make_an_action_for_each_port() {
    let text = "actor Top(int n = 3) int In[n] ==> int Out:
        foreach int i in 0 .. n - 1, i != 1 generate action In[i]:[x] repeat i + 1 ==> Out:[x[i]] end end end";
    assert_eq!(machine(text), ["In[0]?1 Out!1 > 0, In[2]?3 Out!1 > 0"]);
}

#[test]
fn a_pattern_may_name_several_ports() {
    let actor = |action| format!("actor Top() int In[3] ==> int Out[2]: {action} end");
    assert_eq!(
        machine(&actor("action In[{0, 2}]:[x] ==> Out[0 .. 1]:[x] end")),
        ["In[0]?1 In[2]?1 Out[0]!1 Out[1]!1 > 0"]
    );
    nl(&actor("action In[3]:[x] ==> end action In:[x] ==> end"))
        .refused(&["3: the subscript 3 is outside 3 ports", "In: `In` is an array of ports, so it needs a subscript"]);
}

const ACTIONS: &str = "actor Top() int A, int B, int C ==> : a.x: action A:[t] ==> end a.y: action B:[t] ==> end";

#[test]
fn priorities_and_schedules_order_the_actions() {
    let with = |rest| machine(&format!("{ACTIONS} {rest} end"));
    assert_eq!(with("c: action C:[t] ==> end priority c > a; a.y > a.x; end"), ["C?1 > 0, B?1 > 0, A?1 > 0"]);
    assert_eq!(
        with("action C:[t] ==> end schedule fsm s: s (a) --> t; t (a.y) --> s; end"),
        ["C?1 > 0, A?1 > 1, B?1 > 1", "C?1 > 1, B?1 > 0"]
    );
    assert_eq!(with("schedule regexp (a.x a.y)* end"), ["A?1 > 1", "B?1 > 0"]);
}

#[test]
fn wrong_orders_are_refused() {
    let with = |rest| nl(&format!("{ACTIONS} {rest} end"));
    with("priority a.x > a.y; a.y > a.x; end").refused(&["a.y > a.x: these priorities form a cycle"]);
    with("schedule fsm s: s (b) --> s; s (a) --> s; s (a.x) --> t; end")
        .refused(&["b: no action has the tag `b`", "a.x: from `s`, one action leads both to `s` and to `t`"]);
}
