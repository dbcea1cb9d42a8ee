//! What rustc really prints for each family of mistake. Renew with `TRYBUILD=overwrite`.

#[test]
fn each_mistake_gives_one_clear_error() {
    trybuild::TestCases::new().compile_fail("tests/ui/*.rs");
}
