//! The cloud providers that each release has.

use super::validator::Validator;
use crate::catalog::{Gate, Presence, Vocabulary, flag, gate};
use crate::finding::Code;
use crate::suggest;
use crate::types::quoted;

pub fn check(validator: &mut Validator<'_>) {
    validator.apply(&[(&[flag::CLOUD_PROVIDER], in_tree)]);
}

fn in_tree(validator: &mut Validator<'_>) {
    const FLAG: &str = flag::CLOUD_PROVIDER;
    const HELP: &str = "Use external, and run the provider's cloud controller manager.";
    let provider = validator.effective.text(FLAG);
    let release = validator.effective.release;
    if provider.is_empty() || provider == "external" {
        return;
    }
    let is_disabled = Gate::find(gate::DISABLE_CLOUD_PROVIDERS, release)
        .is_some_and(|gate| validator.effective.gate(gate.name));
    let (message, help) = match Vocabulary::CloudProviders.presence(&provider, release) {
        Presence::Present(_) if !is_disabled => return,
        Presence::Present(_) => (
            format!(
                "In {release} the feature gate DisableCloudProviders switches the in-tree provider {provider} off."
            ),
            format!("{HELP} Until then, set that gate and DisableKubeletCloudCredentialProviders to false."),
        ),
        Presence::Removed(since, _) => {
            (format!("The in-tree cloud provider {provider} was removed in {since}."), HELP.to_owned())
        }
        _ => (
            format!("Kubernetes {release} has no cloud provider {}.", quoted(&provider)),
            suggest::among(&provider, Vocabulary::CloudProviders.names(release).chain(["external"])),
        ),
    };
    if let Some(finding) = validator.refuse(Code::UnsupportedCloudProvider, &[FLAG], message, &help) {
        finding.about(&provider);
    }
}
