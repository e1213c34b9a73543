//! `raise-cc` under the build systems that people use.

use crate::project::{Project, assert_contains};

#[test]
fn make_rebuilds_what_the_depfiles_say() {
    let project = Project::new();
    project.write("Makefile", "a.out: main.o product.o\n\t$(CC) $^ -o $@\n-include *.d\n");
    let make = "make -j2 CC=raise-cc CFLAGS='-O2 -MMD -include extra.h'";
    assert_eq!(project.kernels_run(&format!("touch extra.h; {make}")), 1);
    project.succeeds(&format!("{make} -q"));
    assert_contains(&project.succeeds(&format!("{make} -n -W extra.h")), "product.c");
}

const CMAKE: &str = "cmake_minimum_required(VERSION 3.20)
project(products C)
foreach(kind STATIC SHARED)
  add_library(${kind}_product ${kind} product.c)
  target_compile_definitions(${kind}_product PRIVATE NAME=${kind}_product)
endforeach()
add_executable(a.out main.c)
target_compile_definitions(a.out PRIVATE PRODUCTS=STATIC_product,SHARED_product)
target_link_libraries(a.out STATIC_product SHARED_product)
";

#[test]
fn cmake_takes_it_as_compiler_or_launcher() {
    for choice in
        ["-DCMAKE_C_COMPILER=raise-cc", "-GNinja -DCMAKE_C_COMPILER=clang-22 -DCMAKE_C_COMPILER_LAUNCHER=raise-cc"]
    {
        let project = Project::new();
        project.write("CMakeLists.txt", CMAKE);
        let build = format!(
            "cmake -B 'the build' -DCMAKE_BUILD_TYPE=Release -DCMAKE_EXPORT_COMPILE_COMMANDS=1 {choice}
             cmake --build 'the build'; ln -s 'the build/a.out' ."
        );
        assert_eq!(project.kernels_run(&build), 2, "{choice}");
        assert_contains(&project.succeeds("raise explain 'the build'"), "2  gemm");
    }
}

#[test]
fn cmake_may_precompile_headers() {
    for host in ["gcc", "clang-22"] {
        let project = Project::new();
        project.write("common.h", "#include <stdlib.h>\nstruct unguarded { int member; };\n");
        project.write(
            "CMakeLists.txt",
            "cmake_minimum_required(VERSION 3.16)
             project(products C)
             add_executable(a.out main.c product.c)
             target_precompile_headers(a.out PRIVATE common.h)",
        );
        let build = format!(
            "cmake -B build -DCMAKE_BUILD_TYPE=Release -DCMAKE_C_COMPILER={host} -DCMAKE_C_COMPILER_LAUNCHER=raise-cc
             cmake --build build; ln -s build/a.out ."
        );
        assert_eq!(project.kernels_run(&build), 1, "{host}");
    }
}

#[test]
fn meson_builds_a_library() {
    let project = Project::new();
    project.write(
        "meson.build",
        "project('products', 'c', default_options: ['buildtype=debugoptimized', 'warning_level=3', 'werror=true'])
         executable('a.out', 'main.c', link_with: library('product', 'product.c'))",
    );
    assert_eq!(project.kernels_run("CC=raise-cc meson setup build; ninja -C build; ln -s build/a.out ."), 1);
    assert_contains(&project.succeeds("raise explain build/compile_commands.json"), "product.c:7 in multiply: gemm");
}

#[test]
fn autotools_build_a_libtool_library() {
    let project = Project::new();
    project.write(
        "configure.ac",
        "AC_INIT([products], [1])\nAM_INIT_AUTOMAKE([foreign])\nLT_INIT\nAC_CONFIG_FILES([Makefile])\nAC_OUTPUT\n",
    );
    project.write(
        "Makefile.am",
        "lib_LTLIBRARIES = libproduct.la\nlibproduct_la_SOURCES = product.c\n\
         bin_PROGRAMS = main\nmain_SOURCES = main.c\nmain_LDADD = libproduct.la\n",
    );
    let configured = project.succeeds("autoreconf --install 2>&1; ./configure CC=raise-cc");
    assert_contains(&configured, "dependency style of raise-cc... gcc3");
    assert_eq!(project.kernels_run("make 2>&1; ln -s main a.out"), 1);
    assert_eq!(project.kernels_run("gcc main.o .libs/libproduct.a"), 1);
}

#[test]
fn setuptools_builds_an_extension() {
    let project = Project::new();
    project.write(
        "setup.py",
        "from setuptools import Extension, setup
setup(name='products', py_modules=[], ext_modules=[Extension('products', ['extension.c', 'main.c', 'product.c'])])",
    );
    project.write(
        "extension.c",
        r#"#include <Python.h>
           int main(void);
           static PyObject *check(PyObject *self, PyObject *none) { return PyBool_FromLong(main() == 0); }
           static PyMethodDef methods[] = {{"check", check, METH_NOARGS}, {0}};
           static PyModuleDef module = {PyModuleDef_HEAD_INIT, "products", 0, -1, methods};
           PyMODINIT_FUNC PyInit_products(void) { return PyModule_Create(&module); }"#,
    );
    // Debian's packages serve this Python, and not another that is earlier on the path.
    project.script("run", "exec /usr/bin/python3 -c 'import products; assert products.check()'");
    let build = "CC=raise-cc CFLAGS=-Dmain=all_right /usr/bin/python3 setup.py build_ext --inplace 2>&1; cp run a.out";
    assert_eq!(project.kernels_run(build), 1);
}

/// Builds with a compiler command, and returns the kernels that ran and the cache's hits.
fn cached(project: &Project, compiler: &str) -> (usize, usize) {
    let kernels = project.kernels_run(&format!(
        "export CCACHE_DIR=$PWD/cache; ccache --zero-stats; {compiler} -O2 -MD -c product.c; gcc main.c product.o"
    ));
    let counters = project.succeeds("CCACHE_DIR=$PWD/cache ccache --print-stats");
    let hits = counters.lines().filter_map(|line| line.split_once("_cache_hit\t")?.1.parse::<usize>().ok());
    (kernels, hits.sum())
}

#[test]
fn ccache_in_front_keeps_the_optimised_object() {
    let project = Project::new();
    assert_eq!(cached(&project, "ccache raise-cc"), (1, 0));
    assert_eq!(cached(&project, "ccache raise-cc"), (1, 1));
    assert_eq!(cached(&project, "ccache raise-cc --raise-skip=multiply"), (0, 0));
    assert_eq!(cached(&project, "ccache gcc"), (0, 0));
}

#[test]
fn a_namespace_tells_ccache_what_it_cannot_see() {
    let project = Project::new();
    let with = |flags| format!("RAISE_FLAGS={flags} CCACHE_NAMESPACE=raise{flags} CCACHE_PREFIX=raise-cc ccache gcc");
    assert_eq!(cached(&project, "ccache gcc"), (0, 0));
    assert_eq!(cached(&project, &with("")), (1, 0));
    assert_eq!(cached(&project, &with("")), (1, 1));
    assert_eq!(cached(&project, &with("--skip=multiply")), (0, 0));
}

#[test]
fn ccache_behind_is_never_stale() {
    let project = Project::new();
    assert_eq!(cached(&project, "ccache gcc"), (0, 0));
    assert_eq!(cached(&project, "raise-cc ccache gcc").0, 1);
    assert_eq!(cached(&project, "RAISE_FLAGS=--skip=multiply raise-cc ccache gcc"), (0, 1));
    assert_eq!(cached(&project, "ccache gcc"), (0, 1));
}
