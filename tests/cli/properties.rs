//! Seeded property tests.

use proptest::prelude::*;
use proptest::sample::{select, subsequence};
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};

use crate::support::{Response, request, run};

fn render(request: &Value) -> Response {
    Response(serde_json::from_str(&kubejoin::render(request.to_string().as_bytes())).unwrap())
}

fn text() -> impl Strategy<Value = String> {
    let awkward = vec![
        "yes",
        "No",
        "~",
        "null",
        "0X1F",
        "1_000",
        "1e3",
        "007",
        "1:30",
        "2001-01-01",
        "<<",
        "a: b",
        "- a",
        "#",
        "\n---\n",
        "\u{85}",
        "\u{2028}",
        "\u{7f}",
        "\u{feff}",
        "'",
        "\"",
        "\\",
        " ",
    ];
    let piece = prop_oneof![select(awkward).prop_map(str::to_owned), any::<char>().prop_map(String::from)];
    prop::collection::vec(piece, 1..4).prop_map(|pieces| pieces.concat())
}

/// Settings, each as a field with its value and as a flag with its text.
fn settings() -> impl Strategy<Value = Vec<(&'static str, Value, &'static str, String)>> {
    (1..250, 1..9999, any::<bool>(), any::<[u8; 2]>()).prop_flat_map(
        |(number, amount, switch, [one, other]): (i32, i32, _, _)| {
            let addresses = [format!("192.0.2.{one}"), format!("198.51.100.{other}")];
            let all = vec![
                ("maxPods", json!(number), "max-pods", number.to_string()),
                ("cpuCFSQuota", json!(switch), "cpu-cfs-quota", switch.to_string()),
                ("syncFrequency", json!(format!("{amount}s")), "sync-frequency", format!("{amount}s")),
                ("clusterDomain", json!(format!("0{amount}")), "cluster-domain", format!("0{amount}")),
                ("clusterDNS", json!(addresses), "cluster-dns", addresses.join(",")),
                (
                    "kubeReserved",
                    json!({"cpu": number, "memory": format!("{amount}Mi")}),
                    "kube-reserved",
                    format!("memory={amount}Mi,cpu={number}"),
                ),
                (
                    "evictionHard",
                    json!({"memory.available": amount, "nodefs.available": "9%", "nodefs.inodesFree": "4%", "imagefs.available": "8%"}),
                    "eviction-hard",
                    format!("memory.available<{amount},nodefs.available<9%,nodefs.inodesFree<4%,imagefs.available<8%"),
                ),
                (
                    "featureGates",
                    json!({"QOSReserved": switch}),
                    "feature-gates",
                    format!("QOSReserved={switch}"),
                ),
            ];
            subsequence(all, 1..=8)
        },
    )
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 200, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn any_text_survives_as_a_value_and_as_a_key(key in text(), value in text()) {
        let mut request = request("1.34", "");
        let config = json!({"clusterDomain": value, "staticPodURLHeader": {key: [value]}});
        request["kubelet_extra_config"] = config.clone();
        let file = render(&request).accepted().file("kubelet_drop_in");
        prop_assert_eq!(json!({"clusterDomain": file["clusterDomain"], "staticPodURLHeader": file["staticPodURLHeader"]}), config);
    }

    #[test]
    fn a_flag_arrives_whole_unless_a_character_would_not_survive(value in text()) {
        let mut request = request("1.24", "");
        request["kubelet_extra_config"] = json!({"providerID": value});
        let response = render(&request);
        let survives = |letter: char| match letter {
            '"' | '\'' | '\\' => false,
            '!'..='~' => true,
            _ => letter.is_alphanumeric(),
        };
        if value.chars().all(survives) {
            prop_assert_eq!(response.accepted().flags(), [format!("provider-id={value}")]);
        } else {
            prop_assert_eq!(response.codes("error"), ["unsafe-flag-value"]);
        }
    }

    #[test]
    fn flags_and_fields_agree(settings in settings()) {
        let (mut fields, mut flags) = (request("1.24", ""), request("1.24", ""));
        fields["kubelet_extra_config"] = settings.iter().map(|(field, value, ..)| (*field, value.clone())).collect();
        flags["kubelet_extra_arguments"] = settings.iter().map(|(.., flag, text)| format!("--{flag}={text}")).collect();
        prop_assert_eq!(&render(&fields).accepted()["files"], &render(&flags)["files"]);
    }

    #[test]
    fn import_gives_back_what_was_rendered(settings in settings(), version in select(vec!["1.12", "1.14", "1.20", "1.24", "1.29", "1.34"])) {
        let mut request = request(version, "node_name: a, node_labels: {b: '007'}, node_extra_taints: ['c:NoExecute'], container_runtime: crio, timeouts: {discovery: 1m}");
        request["kubelet_extra_config"] = settings.iter().map(|(field, value, ..)| (*field, value.clone())).collect();
        let rendered = render(&request).accepted();
        let imported = run(&["import", "--with-token", "-o", "json"], rendered.to_string());
        prop_assert_eq!(&render(&serde_json::from_str(&imported.stdout).unwrap())["files"], &rendered["files"]);
    }
}
