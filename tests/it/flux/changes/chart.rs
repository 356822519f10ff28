//! The chart of the releases, in git and in a repository on loopback.

use std::process::Command;

use super::world::{claim, crd};
use crate::flux::record::Files;
use crate::repo::{config_map, deployment};
use crate::review::site::{Site, found};

const VALUES: &str = "note: hello
app: wiki
claim: {enabled: true, name: pages, class: slow, annotations: {}}
crd: {group: '', annotations: {}}
spec: {}
container: {}
";

/// From version 2 on it has no claim.
pub fn files(name: &str, version: &str) -> Files {
    let annotated = |text: String, key: &str| {
        let annotations =
            format!("metadata:\n  annotations: {{{{ toJson .Values.{key}.annotations }}}}");
        text.replacen("metadata:", &annotations, 1)
    };
    let only_if =
        |value: &str, text: String| format!("{{{{ if .Values.{value} }}}}\n{text}{{{{ end }}}}\n");
    let claim =
        claim("{{ tpl .Values.claim.name . }}").replace("slow", "{{ .Values.claim.class }}");
    let crd = crd("pages").replace("CASE", "{{ .Values.crd.group }}");
    let more = |key: &str, indent: usize| {
        format!("{{{{- with .Values.{key} }}}}{{{{ toYaml . | nindent {indent} }}}}{{{{ end }}}}")
    };
    let pods = deployment("wiki", &more("container", 10))
        .replace("app: wiki}", "app: {{ .Values.app }} }");
    let note = "note: {{ required \"a note is needed\" .Values.note | toString | quote }}";
    let mut files = vec![
        ("Chart.yaml", format!("apiVersion: v2\nname: {name}\nversion: {version}\n")),
        ("values.yaml", VALUES.into()),
        ("values-eu.yaml", "note: bonjour\n".into()),
        ("templates/settings.yaml", config_map("wiki", note)),
        ("templates/deployment.yaml", format!("{pods}  {}\n", more("spec", 2))),
        ("templates/crd.yaml", only_if("crd.group", annotated(crd, "crd"))),
    ];
    if version < "2" {
        files.push(("templates/claim.yaml", only_if("claim.enabled", annotated(claim, "claim"))));
    }
    files.into_iter().map(|(file, text)| (file.into(), text)).collect()
}

pub fn repository() -> Site {
    let folder = tempfile::tempdir().unwrap();
    let helm = |args: &[&str]| {
        let done = Command::new("helm").current_dir(&folder).args(args).output().unwrap();
        assert!(done.status.success(), "{}", String::from_utf8_lossy(&done.stderr));
    };
    for (name, version) in
        [("wiki", "1.0.0"), ("wiki", "1.1.0"), ("wiki", "2.0.0"), ("notes", "1.0.0")]
    {
        let source = format!("{name}-{version}");
        std::fs::create_dir_all(folder.path().join(&source).join("templates")).unwrap();
        for (file, text) in files(name, version) {
            std::fs::write(folder.path().join(&source).join(file), text).unwrap();
        }
        helm(&["package", &source]);
    }
    helm(&["repo", "index", "."]);
    Site::new(move |path, _| std::fs::read(folder.path().join(&path[1..])).ok().map(found))
}
