//! Links the binary at a fixed address on Linux. Otherwise every process relocates, and so keeps its own copy of, some
//! ten megabytes of LanceDB's tables at its start, and `matins serve` is two processes.

fn main() {
    if std::env::var("CARGO_CFG_TARGET_OS").is_ok_and(|os| os == "linux") {
        println!("cargo::rustc-link-arg-bins=-no-pie");
    }
    println!("cargo::rerun-if-changed=build.rs");
}
