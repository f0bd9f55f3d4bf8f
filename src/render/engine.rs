//! minijinja, set up so that every value it prints is a safe YAML scalar.

use std::sync::OnceLock;

use minijinja::syntax::SyntaxConfig;
use minijinja::value::Serde;
use minijinja::{AutoEscape, Environment, Error, ErrorKind, UndefinedBehavior, Value};

use super::BANNER;
use super::variables::Variables;
use crate::catalog::Api;
use crate::document::write_yaml;

/// Each API's template. One is compiled when it is first used.
const TEMPLATES: [(&str, &str); 5] = [
    ("v1alpha3", include_str!("templates/v1alpha3.yaml.j2")),
    ("v1beta1", include_str!("templates/v1beta1.yaml.j2")),
    ("v1beta2", include_str!("templates/v1beta2.yaml.j2")),
    ("v1beta3", include_str!("templates/v1beta3.yaml.j2")),
    ("v1beta4", include_str!("templates/v1beta4.yaml.j2")),
];

pub fn configured(mut environment: Environment<'_>) -> Result<Environment<'_>, Error> {
    environment.set_syntax(
        SyntaxConfig::builder().trim_blocks(true).lstrip_blocks(true).keep_trailing_newline(true).build()?,
    );
    environment.set_undefined_behavior(UndefinedBehavior::Strict);
    // With escaping on, a macro's output counts as safe and is not quoted again.
    environment.set_auto_escape_callback(|_| AutoEscape::Custom("yaml".into()));
    environment.add_filter("key", |name: &str| Value::from_safe_string(write_yaml::key(name)));
    environment.set_formatter(|out, _, value| {
        if value.is_undefined() {
            return Err(ErrorKind::UndefinedError.into());
        }
        Ok(if value.is_safe() { write!(out, "{value}") } else { out.write_str(&write_yaml::inline(value)) }?)
    });
    Ok(environment)
}

pub fn built_in(api: &Api, variables: &Variables<'_>) -> String {
    static COMPILED: [OnceLock<Environment<'static>>; TEMPLATES.len()] =
        [const { OnceLock::new() }; TEMPLATES.len()];
    const TESTED: &str = "each API has a template that renders";
    let (&(name, source), compiled) =
        TEMPLATES.iter().zip(&COMPILED).find(|((name, _), _)| *name == api.name).expect(TESTED);
    let environment = compiled.get_or_init(|| {
        let mut environment = configured(Environment::empty()).expect(TESTED);
        environment.add_template(name, source).expect(TESTED);
        environment
    });
    let body =
        environment.get_template(name).and_then(|template| template.render(Value::from(Serde(variables))));
    BANNER.to_owned() + &body.expect(TESTED)
}
