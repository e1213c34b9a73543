//! The C that joins a network's code to the runtime, and the header of a library.

use itertools::Itertools;
use raise_dpn::{Network, Port};
use raise_scop::Type;

/// The natives that the runtime has, one a line.
const NATIVES: &str = include_str!("../../../../runtime/dataflow/natives");

const DECLARATIONS: &str = "#include <stdint.h>
const char *raise_network(void);
const void *raise_actors(void);
int __raise1_dpn_main(const char *, const void *, int, char **);
void *__raise1_dpn_init(const char *, const void *, int, char **);
int __raise1_dpn_step(void *);
int64_t __raise1_dpn_push(void *, int, const void *, int64_t);
int64_t __raise1_dpn_pop(void *, int, void *, int64_t);
void __raise1_dpn_destroy(void *);
";

/// Tells the runtime that the user's code [may exit](super::exits).
pub const EXPECT_EXIT: &str = "void __raise1_dpn_expect_exit(void);
__attribute__((constructor)) static void expect_exit(void) { __raise1_dpn_expect_exit(); }
";

/// What C can spell of a name.
pub fn identifier(name: &str) -> String {
    let plain: String = name.chars().map(|c| if c.is_ascii_alphanumeric() { c } else { '_' }).collect();
    if plain.starts_with(|c: char| c.is_ascii_digit()) { format!("_{plain}") } else { plain }
}

/// Gives the runtime's natives their own names, weakly, so that the user's C can replace any.
fn natives(network: &Network) -> String {
    let names = network.actors.iter().flat_map(|actor| &actor.externals).map(|external| &external.name).unique();
    let alias = |name| {
        format!(
            r#"__asm__(".pushsection .text; .weak {name}; .type {name}, @function; {name}: jmp __raise1_native_{name}@PLT; .popsection");"#
        ) + "\n"
    };
    names.filter(|name| NATIVES.lines().any(|native| native == *name)).map(alias).collect()
}

pub fn program(network: &Network) -> String {
    let main =
        "int main(int argc, char **argv) { return __raise1_dpn_main(raise_network(), raise_actors(), argc, argv); }";
    format!("{DECLARATIONS}{}{main}\n", natives(network))
}

/// Functions that end the program with a message, in place of natives that nothing defines.
pub fn stand_ins<'a>(names: impl Iterator<Item = &'a str>) -> String {
    let stand_in = |(number, name)| {
        format!(
            "void missing{number}(void) __asm__(\"{name}\");\nvoid missing{number}(void) {{ missing(\"{name}\"); }}\n"
        )
    };
    let missing = r#"static void missing(const char *name) {
  fprintf(stderr, "error: the program called the native `%s`, and was built without a definition of it\n", name);
  exit(1);
}"#;
    format!("#include <stdio.h>\n#include <stdlib.h>\n{missing}\n{}", names.enumerate().map(stand_in).join(""))
}

/// A function of a library.
pub struct Entry {
    pub name: String,
    comment: String,
    prototype: String,
    body: String,
}

fn token_type(ty: Type) -> String {
    match ty {
        Type::Int { bits, signed } => format!("{}int{bits}_t", if signed { "" } else { "u" }),
        Type::F32 => "float".into(),
        Type::F64 => "double".into(),
        Type::Bool | Type::Pointer => "char *".into(),
    }
}

pub fn entries(network: &Network) -> Vec<Entry> {
    let prefix = identifier(&network.name);
    let entry = |result: &str, name: &str, parameters: &str, body: &str, comment: &str| {
        let name = format!("{prefix}_{}", identifier(name));
        Entry { prototype: format!("{result}{name}({parameters})"), name, comment: comment.into(), body: body.into() }
    };
    let own = format!("{prefix} *network");
    let port = |verb: &str, constant: &str, comment: &str, (number, port): (usize, &Port)| {
        let parameters = format!("{own}, {} {constant}*tokens, int64_t count", token_type(port.token));
        let body = format!("return __raise1_dpn_{verb}(network, {number}, tokens, count);");
        entry("int64_t ", &format!("{verb}_{}", port.name), &parameters, &body, comment)
    };
    let life = [
        entry(
            &format!("{prefix} *"),
            "init",
            "int argc, char **argv",
            "return __raise1_dpn_init(raise_network(), raise_actors(), argc, argv);",
            "Makes a network and initialises its actors, or gives NULL. The arguments are a program's, or 0 and NULL.",
        ),
        entry(
            "int ",
            "step",
            &own,
            "return __raise1_dpn_step(network);",
            "Gives each actor a turn, on this thread. Returns 1 if any fired, 0 if none can, and -1 at a deadlock.",
        ),
        entry("void ", "destroy", &own, "__raise1_dpn_destroy(network);", "Frees it."),
    ];
    let pushes = network
        .inputs
        .iter()
        .enumerate()
        .map(|it| port("push", "const ", "Sends tokens, and returns how many had room.", it));
    let pops = network
        .outputs
        .iter()
        .enumerate()
        .map(|it| port("pop", "", "Takes up to so many tokens, and returns how many there were.", it));
    life.into_iter().chain(pushes).chain(pops).collect()
}

pub fn library(network: &Network) -> String {
    let functions = entries(network).iter().map(|it| format!("{} {{ {} }}\n", it.prototype, it.body)).join("");
    format!("{DECLARATIONS}{}{}{functions}", header(network), natives(network))
}

pub fn header(network: &Network) -> String {
    let name = identifier(&network.name);
    let prototypes = entries(network).iter().map(|it| format!("/* {} */\n{};\n", it.comment, it.prototype)).join("\n");
    format!(
        "/* The dataflow network {name}, generated by raise. Link with -lm -pthread. */
#ifndef RAISE_{name}_H
#define RAISE_{name}_H

#include <stdint.h>

#ifdef __cplusplus
extern \"C\" {{
#endif

typedef struct {name} {name};

{prototypes}
#ifdef __cplusplus
}}
#endif

#endif
"
    )
}
