//! A company's network: its own CA, a proxy, and mirrors.

use std::io::{BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::mpsc;

use super::registry::Registry;
use super::remote::{helm_repository, package, using_chart};
use crate::repo::{Repo, Review};

const PLANTED: [&str; 1] = ["apply/invalid argocd/app.yaml:13"];

fn review(repo: &Repo, flags: &[&str], variables: &[(&str, &str)]) -> Review {
    let mut presync = repo.command();
    presync.args(["review", "--base", "main", "--format", "json"]).args(flags);
    Review::from(presync.envs(variables.iter().copied()).output().unwrap())
}

fn path(registry: &Registry, name: &str) -> String {
    registry.file(name).display().to_string()
}

/// Whatever it is asked for, it connects to `target`. Gives its address, and the requests.
fn tunnel_to(target: String) -> (String, mpsc::Receiver<String>) {
    let (listener, (sender, asked)) = (TcpListener::bind("127.0.0.1:0").unwrap(), mpsc::channel());
    let url = format!("http://{}", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        for mut client in listener.incoming().flatten() {
            let lines = BufReader::new(&client).lines().map_while(Result::ok);
            let _ = sender.send(String::from_iter(lines.take_while(|line| !line.is_empty())));
            let server = TcpStream::connect(&target).unwrap();
            client.write_all(b"HTTP/1.1 200 OK\r\n\r\n").unwrap();
            for ends in [[&client, &server], [&server, &client]] {
                let [mut from, mut to] = ends.map(|end| end.try_clone().unwrap());
                std::thread::spawn(move || std::io::copy(&mut from, &mut to));
            }
        }
    });
    (url, asked)
}

#[test]
fn a_private_ca_is_trusted_only_when_it_is_named() {
    let registry = Registry::of_a_company();
    let repo = using_chart(&format!("{}/charts", registry.host), "1.x");
    let (login, allowed) = (path(&registry, "config.json"), format!("oci://{}", registry.host));
    let flags = ["--credentials", &login, "--allow-remote", &allowed];
    let reason = review(&repo, &flags, &[]).0["applications"][0]["reason"].to_string();
    assert!(reason.contains("certificate"), "{reason}");
    let trusting = review(&repo, &flags, &[("SSL_CERT_FILE", &path(&registry, "ca.pem"))]);
    assert_eq!(trusting.places(), PLANTED);
}

#[test]
fn a_registry_is_reached_through_the_proxy() {
    let registry = Registry::of_a_company();
    let (proxy, asked) = tunnel_to(registry.host.clone());
    let repo = using_chart("registry.example.test/charts", "1.0.0");
    let login = repo.scratch().join("logins.yml");
    let entry = "- {url: 'oci://registry.example.test', username: robot, password: hunter2}";
    std::fs::write(&login, entry).unwrap();
    let flags =
        ["--credentials", login.to_str().unwrap(), "--allow-remote", "oci://registry.example.test"];
    let ca = path(&registry, "ca.pem");
    let variables = [("HTTPS_PROXY", proxy.as_str()), ("NO_PROXY", ""), ("SSL_CERT_FILE", &ca)];
    assert_eq!(review(&repo, &flags, &variables).places(), PLANTED);
    assert!(asked.recv().unwrap().starts_with("CONNECT registry.example.test:443"));
}

#[test]
fn a_mirror_of_a_registry_gets_its_own_login() {
    let registry = Registry::of_a_company();
    let repo = using_chart("public.example.test/team", "1.0.0");
    let (login, allowed) = (path(&registry, "config.json"), format!("oci://{}", registry.host));
    let mirror = format!("public.example.test/team={}/charts", registry.host);
    let flags = ["--credentials", &login, "--mirror", &mirror, "--allow-remote", &allowed];
    let found = review(&repo, &flags, &[("SSL_CERT_FILE", &path(&registry, "ca.pem"))]);
    assert_eq!(found.places(), PLANTED);
}

#[test]
fn the_base_branch_names_mirrors_for_an_index_and_for_what_it_links_to() {
    let (archive, digest) = package();
    let site = helm_repository(archive, digest, "https://releases.example.test/v1/web.tgz");
    let settings = format!(
        "mirrors: {{'https://charts.example.test': '{0}', 'https://releases.example.test/v1': '{0}'}}",
        site.url
    );
    let repo = using_chart("https://charts.example.test", "1.0.0");
    let flags = ["--allow-remote", &site.url];
    repo.write(".github/presync.yml", settings);
    assert_eq!(repo.review_with(&flags).applications(), ["app not-rendered"]);
    repo.git(&["add", ".github"]);
    repo.git(&["commit", "-qm", "mirrors"]);
    repo.git(&["branch", "-f", "main"]);
    assert_eq!(repo.review_with(&flags).places(), PLANTED);
    let elsewhere = format!("{}/other", site.url);
    assert_eq!(
        repo.review_with(&["--allow-remote", &elsewhere]).applications(),
        ["app not-rendered"]
    );
}
