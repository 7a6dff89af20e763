fn main() {
    // The migrations are embedded by a macro, which does not notice a new file.
    println!("cargo::rerun-if-changed=../migrations");
}
