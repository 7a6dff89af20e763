//! `matins.toml` described for editors and for people.

use std::borrow::Cow;

use schemars::generate::SchemaSettings;
use schemars::transform::RecursiveTransform;
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde_json::Value;

use crate::{Amount, Hours, Settings, Span};

impl Settings {
    pub const EXAMPLE: &str = include_str!("../matins.example.toml");

    /// In draft 7, which TOML editors read.
    pub fn schema() -> Value {
        let settings = SchemaSettings::draft07().with_transform(RecursiveTransform(without_null));
        let mut schema = settings.into_generator().into_root_schema_for::<Self>();
        schema.insert("title".to_owned(), "matins.toml".into());
        schema.to_value()
    }
}

/// TOML has no null: an optional key is left out.
fn without_null(schema: &mut Schema) {
    if let Some(Value::Array(types)) = schema.get_mut("type") {
        types.retain(|name| name != "null");
    }
    if let Some(Value::Array(choices)) = schema.get_mut("anyOf") {
        choices.retain(|choice| choice["type"] != "null");
    }
    if let Some(Value::Object(default)) = schema.get_mut("default") {
        default.retain(|_, value| !value.is_null());
    }
    if schema.get("default").is_some_and(Value::is_null) {
        schema.remove("default");
    }
}

pub(crate) struct Names;
pub(crate) struct Channel;

/// For what is read by code of its own.
macro_rules! written_as {
    ($($name:ident => $schema:tt)*) => {$(
        impl JsonSchema for $name {
            fn schema_name() -> Cow<'static, str> {
                stringify!($name).into()
            }

            fn json_schema(_: &mut SchemaGenerator) -> Schema {
                json_schema!($schema)
            }
        }
    )*};
}

written_as! {
    Amount => { "type": "number", "minimum": 0 }
    Channel => { "type": ["string", "integer"] }
    Hours => { "type": "string", "description": "A part of each day, such as \"22:00-07:00\"." }
    Names => { "type": ["string", "array"], "items": { "type": "string" } }
    Span => { "type": ["string", "number"], "description": "Such as \"90s\" or \"1h 30m\", or a number of seconds." }
}
