//! The Pod Security Standards, as each Kubernetes release defines them.

use crate::manifest::{FieldPath, Value};
use crate::predict::server::Spot;

#[derive(Clone, Debug, PartialEq)]
pub struct Breach {
    /// In the pod.
    pub field: FieldPath,
    /// What would end it: "remove `hostPID`".
    pub remedy: String,
    /// The field that is missing, if adding it would do.
    pub lacks: Option<&'static str>,
}

const CAPABILITIES: &str = "AUDIT_WRITE CHOWN DAC_OVERRIDE FOWNER FSETID KILL MKNOD NET_BIND_SERVICE SETFCAP SETGID SETPCAP SETUID SYS_CHROOT";
const VOLUMES: &str =
    "configMap csi downwardAPI emptyDir ephemeral image persistentVolumeClaim projected secret";
/// Each list with the release that first allowed it.
const SELINUX_TYPES: [(u32, &str); 2] =
    [(0, "container_t container_init_t container_kvm_t"), (31, "container_engine_t")];
const SYSCTLS: [(u32, &str); 7] = [
    (0, "kernel.shm_rmid_forced net.ipv4.ip_local_port_range net.ipv4.tcp_syncookies"),
    (0, "net.ipv4.ping_group_range net.ipv4.ip_unprivileged_port_start"),
    (27, "net.ipv4.ip_local_reserved_ports"),
    (29, "net.ipv4.tcp_keepalive_time net.ipv4.tcp_keepalive_intvl"),
    (29, "net.ipv4.tcp_keepalive_probes net.ipv4.tcp_fin_timeout"),
    (32, "net.ipv4.tcp_rmem net.ipv4.tcp_wmem"),
    (37, "net.ipv4.tcp_slow_start_after_idle net.ipv4.tcp_notsent_lowat"),
];
const HANDLERS: [&str; 5] =
    ["livenessProbe", "readinessProbe", "startupProbe", "lifecycle.postStart", "lifecycle.preStop"];
const PROFILES: [&str; 2] = ["RuntimeDefault", "Localhost"];

struct Inspection<'a> {
    pod: Spot<'a>,
    minor: u32,
    is_restricted: bool,
    breaches: Vec<Breach>,
}

/// What `baseline`, or `restricted`, has against a pod in Kubernetes 1.`minor`.
pub fn breaches(pod: &Value, is_restricted: bool, minor: u32) -> Vec<Breach> {
    let mut all = Inspection { pod: Spot::new(pod, &[]), minor, is_restricted, breaches: vec![] };
    all.host();
    all.volumes();
    all.annotations();
    all.context(&all.pod.get("spec.securityContext"), "the pod");
    for container in all.containers() {
        let owner = format!("container `{}`", container.key("name").text().unwrap_or_default());
        all.container(&container, &owner);
        all.context(&container.key("securityContext"), &owner);
    }
    all.breaches
}

fn words(list: &str) -> Vec<&str> {
    list.split(' ').collect()
}

impl<'a> Inspection<'a> {
    fn containers(&self) -> Vec<Spot<'a>> {
        ["spec.initContainers", "spec.containers"].map(|list| self.pod.get(list).items()).concat()
    }

    fn allowed(&self, lists: &[(u32, &'static str)]) -> Vec<&'static str> {
        let known = lists.iter().filter(|(since, _)| self.minor >= *since);
        known.flat_map(|(_, list)| words(list)).collect()
    }

    fn may_have_user_namespace(&self) -> bool {
        let host_users = self.pod.get("spec.hostUsers");
        self.minor >= 35 && !host_users.is_missing() && *host_users.value != true
    }

    /// Whether `restricted` asks this pod for something that only Linux has.
    fn restricts_linux_since(&self, minor: u32) -> bool {
        let system = self.pod.get("spec.os.name");
        let is_linux = self.minor < 25 || system.is_missing() || system.is("linux");
        self.is_restricted && self.minor >= minor && is_linux
    }

    fn forbid(&mut self, is_broken: bool, spot: &Spot, owner: &str) {
        let field = FieldPath(spot.path.clone());
        let below_owner = spot.path.iter().rev().map_while(|step| match step {
            crate::manifest::Step::Key(key) if key != "spec" => Some(key.as_str()),
            _ => None,
        });
        if is_broken {
            let mut keys: Vec<_> = below_owner.collect();
            keys.reverse();
            let value = spot.text().map_or_else(|| spot.value.to_string(), String::from);
            self.add(field, format!("remove `{}: {value}` from {owner}", keys.join(".")), None);
        }
    }

    fn add(&mut self, field: FieldPath, remedy: String, lacks: Option<&'static str>) {
        self.breaches.push(Breach { field, remedy, lacks });
    }

    fn host(&mut self) {
        for key in ["hostNetwork", "hostPID", "hostIPC"] {
            let flag = self.pod.key("spec").key(key);
            self.forbid(*flag.value == true, &flag, "the pod");
        }
        let safe = self.allowed(&SYSCTLS);
        for sysctl in self.pod.get("spec.securityContext.sysctls").items() {
            let name = sysctl.key("name");
            if let Some(text) = name.text().filter(|_| name.is_not(&safe)) {
                self.add(FieldPath(name.path), format!("remove the sysctl `{text}`"), None);
            }
        }
    }

    fn volumes(&mut self) {
        for volume in self.pod.get("spec.volumes").items() {
            let name = volume.key("name").text().unwrap_or_default();
            for (kind, source) in volume.entries() {
                let is_other = kind != "name" && !words(VOLUMES).contains(&kind);
                if source.is_given() && (kind == "hostPath" || self.is_restricted && is_other) {
                    let remedy = format!("remove the `{kind}` volume `{name}`");
                    self.add(FieldPath(source.path), remedy, None);
                }
            }
        }
    }

    fn annotations(&mut self) {
        let names: Vec<_> = self.containers().iter().map(|own| own.key("name").text()).collect();
        for (key, profile) in self.pod.get("metadata.annotations").entries() {
            let is_seccomp = match key.split_once('/') {
                Some(("container.seccomp.security.alpha.kubernetes.io", name)) => {
                    names.contains(&Some(name))
                }
                _ => key == "seccomp.security.alpha.kubernetes.io/pod",
            };
            let is_broken = match key.starts_with("container.apparmor.security.beta.kubernetes.io/")
            {
                true => profile.is_not(&["runtime/default"]),
                false => {
                    is_seccomp
                        && self.minor < 19
                        && profile.is_not(&["runtime/default", "docker/default"])
                }
            };
            if is_broken && !profile.text().is_some_and(|text| text.starts_with("localhost/")) {
                self.add(FieldPath(profile.path), format!("remove the annotation `{key}`"), None);
            }
        }
    }

    /// What a pod's security context and a container's have in common.
    fn context(&mut self, context: &Spot, owner: &str) {
        let types = self.allowed(&SELINUX_TYPES);
        let asks_for_user = self.is_restricted && !self.may_have_user_namespace();
        let minor = self.minor;
        let mut forbid = |dotted: &str, is_broken: &dyn Fn(&Spot) -> bool| {
            let spot = context.get(dotted);
            self.forbid(is_broken(&spot), &spot, owner);
        };
        forbid("windowsOptions.hostProcess", &|flag| *flag.value == true);
        forbid("appArmorProfile.type", &|kind| kind.is_not(&PROFILES));
        forbid("seLinuxOptions.type", &|kind| kind.is_not(&types));
        forbid("seLinuxOptions.user", &|user| user.is_given());
        forbid("seLinuxOptions.role", &|role| role.is_given());
        forbid("runAsNonRoot", &|flag| asks_for_user && *flag.value == false);
        forbid("runAsUser", &|id| asks_for_user && minor >= 23 && id.int() == Some(0));
        // The check of `restricted` takes the place of that of `baseline`, also where it exempts Windows.
        let profile = context.get("seccompProfile.type");
        let is_asked = minor >= 19 && !self.is_restricted || self.restricts_linux_since(19);
        self.forbid(is_asked && profile.is_not(&PROFILES), &profile, owner);
    }

    fn container(&mut self, container: &Spot, owner: &str) {
        let context = container.key("securityContext");
        let (privileged, mount) = (context.key("privileged"), context.key("procMount"));
        self.forbid(*privileged.value == true, &privileged, owner);
        let masks_proc = self.is_restricted || !self.may_have_user_namespace();
        self.forbid(masks_proc && mount.is_not(&["Default"]), &mount, owner);
        for port in container.key("ports").items().iter().map(|port| port.key("hostPort")) {
            self.forbid(port.int().is_some_and(|number| number != 0), &port, owner);
        }
        for handler in HANDLERS.map(|handler| container.get(handler)) {
            for host in [handler.get("httpGet.host"), handler.get("tcpSocket.host")] {
                self.forbid(self.minor >= 34 && host.is_given(), &host, owner);
            }
        }
        self.capabilities(&context.key("capabilities"), owner);

        let escalation = context.key("allowPrivilegeEscalation");
        if self.restricts_linux_since(8) && (escalation.is_missing() || *escalation.value == true) {
            let remedy =
                format!("set `securityContext.allowPrivilegeEscalation: false` on {owner}");
            let lacks = escalation.is_missing().then_some("allowPrivilegeEscalation");
            self.add(FieldPath(escalation.path), remedy, lacks);
        }
        if self.is_restricted && !self.may_have_user_namespace() {
            self.require_of_either(&context, "runAsNonRoot", "true");
        }
        if self.restricts_linux_since(19) {
            self.require_of_either(&context, "seccompProfile", "{type: RuntimeDefault}");
        }
    }

    fn require_of_either(&mut self, context: &Spot, key: &'static str, value: &str) {
        let shared = self.pod.get("spec.securityContext").key(key);
        let field = FieldPath(shared.path.clone());
        let is_told = self.breaches.iter().any(|breach| breach.field == field);
        if context.key(key).is_missing() && shared.is_missing() && !is_told {
            self.add(field, format!("set `securityContext.{key}: {value}` on the pod"), Some(key));
        }
    }

    fn capabilities(&mut self, capabilities: &Spot, owner: &str) {
        let allowed = match (self.restricts_linux_since(22), self.is_restricted && self.minor >= 22)
        {
            (true, _) => "NET_BIND_SERVICE",
            (false, true) => return,
            (false, false) => CAPABILITIES,
        };
        for added in capabilities.key("add").items() {
            if let Some(name) = added.text().filter(|_| added.is_not(&words(allowed))) {
                let remedy = format!("remove the capability `{name}` from {owner}");
                self.add(FieldPath(added.path), remedy, None);
            }
        }
        let drop = capabilities.key("drop");
        let keeps_some = drop.is_missing()
            || drop.value.is_array() && drop.items().iter().all(|name| name.is_not(&["ALL"]));
        if self.restricts_linux_since(22) && keeps_some {
            let remedy = format!("set `securityContext.capabilities.drop: [ALL]` on {owner}");
            self.add(FieldPath(drop.path), remedy, Some("capabilities"));
        }
    }
}
