//! The stand-in speaks plain HTTP, which would never show a fault in how TLS is set up.

use std::process::Command;
use std::sync::Arc;

use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};

use super::fixtures::*;
use super::standin::GitHub;

#[test]
fn github_is_reached_over_tls_only_with_a_trusted_certificate() {
    let github = GitHub::start();
    let (certificate, key) = (github.folder().join("tls.crt"), github.folder().join("tls.key"));
    let request = "req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1 \
                   -addext basicConstraints=critical,CA:FALSE -out tls.crt -keyout tls.key";
    succeeds(
        Command::new("openssl")
            .current_dir(github.folder())
            .args(request.split_whitespace())
            .output(),
    );
    let identity = (
        vec![CertificateDer::from_pem_file(&certificate).unwrap()],
        PrivateKeyDer::from_pem_file(key).unwrap(),
    );
    let config = rustls::ServerConfig::builder_with_provider(
        rustls::crypto::aws_lc_rs::default_provider().into(),
    )
    .with_safe_default_protocol_versions()
    .unwrap()
    .with_no_client_auth()
    .with_single_cert(identity.0, identity.1)
    .unwrap();
    let acceptor = tokio_rustls::TlsAcceptor::from(Arc::new(config));

    let runtime = tokio::runtime::Runtime::new().unwrap();
    let listener = runtime.block_on(tokio::net::TcpListener::bind("127.0.0.1:0")).unwrap();
    let api = format!("https://{}/api/v3", listener.local_addr().unwrap());
    let plain = github.url.replace("http://", "");
    runtime.spawn(async move {
        while let Ok((stream, _)) = listener.accept().await {
            if let Ok(mut outer) = acceptor.accept(stream).await {
                let mut inner = tokio::net::TcpStream::connect(&plain).await.unwrap();
                tokio::spawn(
                    async move { tokio::io::copy_bidirectional(&mut outer, &mut inner).await },
                );
            }
        }
    });

    let app = server(&github).with("PRESYNC_GITHUB_API_URL", api);
    let untrusted = app.command().arg("doctor").output().unwrap();
    assert_says(&String::from_utf8_lossy(&untrusted.stdout), &["certificate"]);
    assert!(github.state().calls.is_empty());
    assert_says(
        &succeeds(app.command().env("SSL_CERT_FILE", certificate).arg("doctor").output()),
        &["GitHub knows the App"],
    );
}
