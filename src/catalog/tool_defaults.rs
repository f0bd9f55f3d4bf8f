//! The defaults of the tools whose files `import` reads.

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Tool {
    ClusterApi,
    Kops,
    Kubespray,
    PuppetlabsKubernetes,
}

pub struct ToolDefault {
    tool: Tool,
    variable: Option<&'static str>,
    pub setting: Option<&'static str>,
    pub value: &'static str,
}

static DEFAULTS: &[ToolDefault] = table!(ToolDefault, "tool_defaults");

impl Tool {
    pub fn name(self) -> &'static str {
        match self {
            Self::ClusterApi => "Cluster API",
            Self::Kops => "kops",
            Self::Kubespray => "Kubespray",
            Self::PuppetlabsKubernetes => "puppetlabs-kubernetes",
        }
    }

    pub fn defaults(self) -> impl Iterator<Item = &'static ToolDefault> {
        DEFAULTS.iter().filter(move |row| row.tool == self)
    }

    pub fn default_of(self, variable: &str) -> Option<&'static str> {
        self.defaults().find(|row| row.variable == Some(variable)).map(|row| row.value)
    }
}
