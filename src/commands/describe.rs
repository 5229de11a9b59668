//! `flink-lab completions` and `schema`.

use clap::ValueEnum;
use schemars::generate::SchemaSettings;

use crate::console;

#[derive(Clone, ValueEnum)]
pub enum Schema {
    /// Of lab.toml
    Lab,
    /// Of what `--format json` prints
    Results,
}

pub fn schema(of: Schema) {
    let schema = match of {
        Schema::Lab => schemars::schema_for!(lab::manifest::Manifest),
        Schema::Results => {
            let generator = SchemaSettings::default().for_serialize().into_generator();
            generator.into_root_schema_for::<verifier::Results>()
        }
    };
    console::print(&format!("{:#}\n", schema.as_value()));
}

pub fn completions(shell: clap_complete::Shell, mut interface: clap::Command) {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut interface, "flink-lab", &mut script);
    console::print(&String::from_utf8_lossy(&script));
}
