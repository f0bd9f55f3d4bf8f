//! Files that describe several kinds of worker: kops, Cluster API and Epiphany.

use super::import;

const KOPS: &str = "
{kind: InstanceGroup, metadata: {name: web}, spec: {role: Node, kubelet: {maxPods: 30}}}
---
{kind: InstanceGroup, metadata: {name: gpu}, spec: {role: Node, taints: ['gpu:NoSchedule']}}
---
{kind: InstanceGroup, metadata: {name: masters}, spec: {role: ControlPlane, kubelet: {maxPods: 9}}}
---
{apiVersion: kops.k8s.io/v1alpha2, kind: Cluster, metadata: {name: shop}, spec: {kubelet: {maxPods: 80}}}
";

pub fn template(name: &str, spec: &str) -> String {
    format!(
        "---\n{{apiVersion: bootstrap.cluster.x-k8s.io/v1beta1, kind: KubeadmConfigTemplate, metadata: {{name: {name}}},
          spec: {{template: {{spec: {spec}}}}}}}\n"
    )
}

fn machines(name: &str, config: &str, version: &str) -> String {
    format!(
        "---\n{{apiVersion: cluster.x-k8s.io/v1beta1, kind: MachineDeployment, metadata: {{name: {name}}},
          spec: {{template: {{spec: {{version: {version}, bootstrap: {{configRef: {{name: {config}}}}}}}}}}}}}\n"
    )
}

#[test]
fn one_kops_group_must_be_picked_and_beats_its_cluster() {
    import(&[], &[KOPS]).refused().mentions("gpu and web").mentions("--group");
    import(&["--group", "web"], &[KOPS]).gives("CONFIG: {maxPods: 30}");
    import(&["--group", "gpu"], &[KOPS])
        .gives("node_extra_taints: ['gpu:NoSchedule'], CONFIG: {maxPods: 80}");
    import(&["--group", "masters"], &[KOPS]).refused().mentions("Use gpu or web");
    import(&["--group", "web"], &["maxPods: 1"]).refused().mentions("has no groups");
}

#[test]
fn groups_and_clusters_are_not_merged_across_files() {
    let documents: Vec<&str> = KOPS.split("---").collect();
    import(&[], &documents).refused().mentions("gpu and web");
    let other = "{kind: Cluster, metadata: {name: lab}, spec: {kubelet: {podsPerCore: 2}}}";
    import(&["--group", "web"], &[KOPS, other]).refused().mentions("lab and shop");
    let group = "{kind: InstanceGroup, metadata: {labels: {kops.k8s.io/cluster: lab}}, spec: {}}";
    import(&[], &[other, documents[3], group]).gives("CONFIG: {podsPerCore: 2}");
}

#[test]
fn labels_that_kops_controller_sets_do_not_reach_the_kubelet() {
    let group = "kind: InstanceGroup
spec: {nodeLabels: {kops.k8s.io/instancegroup: web, node-role.kubernetes.io/web: '', tier: front}}";
    import(&[], &[group])
        .gives("node_labels: {tier: front}, node_admin_labels: {node-role.kubernetes.io/web: ''}")
        .mentions("kops.k8s.io/instancegroup is left out");
}

#[test]
fn one_epiphany_node_document_must_be_picked() {
    let node = |name| {
        format!(
            "{{kind: configuration/kubernetes-node, name: {name}, specification: {{node_labels: a={name}}}}}"
        )
    };
    import(&[], &[&node("small"), &node("large")]).refused().mentions("large and small");
    import(&["--group", "small"], &[&node("small"), &node("large")]).gives("node_labels: {a: small}");
}

#[test]
fn cluster_api_gives_the_picked_template_and_its_machines_release() {
    let files = [
        "{apiVersion: cluster.x-k8s.io/v1beta1, kind: Cluster, spec: {topology: {version: v1.33.0}}}\n"
            .to_owned(),
        template(
            "a",
            "{joinConfiguration: {nodeRegistration: {kubeletExtraArgs: {max-pods: '30'}}}, preKubeadmCommands: [b]}",
        ),
        template("b", "{}"),
        machines("old", "a", "v1.31.1"),
        machines("new", "a", "v1.32.1"),
    ];
    let file = files.concat();
    import(&["--group", "new"], &files.each_ref().map(String::as_str))
        .gives("kubernetes_version: v1.32.1, CONFIG: {maxPods: 30}");
    import(&[], &[&file]).refused().mentions("a and b");
    import(&["--group", "old"], &[&file])
        .gives("kubernetes_version: v1.31.1, CONFIG: {maxPods: 30}")
        .mentions("spec.template.spec.preKubeadmCommands");
    import(&["--group", "a"], &[&file]).mentions("machines of several releases");
    import(&["--group", "b"], &[&file]).gives("kubernetes_version: 1.33.0");
}

#[test]
fn a_kubeadm_config_brings_its_kubelet_patch_but_not_the_control_planes() {
    let file = "kind: List
items:
- kind: KubeadmConfig
  metadata: {name: master}
  spec: {joinConfiguration: {controlPlane: {}, nodeRegistration: {name: master}}}
- kind: KubeadmConfig
  metadata: {name: worker}
  spec:
    files:
    - {path: /etc/patches/kubeletconfiguration+merge.json, content: '{\"maxPods\": 30}'}
    - {path: /etc/motd, content: Welcome}
    joinConfiguration: {patches: {directory: /etc/patches}}";
    import(&[], &[file])
        .gives("patches_directory: /etc/patches, CONFIG: {maxPods: 30}")
        .mentions("the file /etc/motd")
        .mentions("The config master is left out");
}
