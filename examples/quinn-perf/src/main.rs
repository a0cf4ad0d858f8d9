//! Sends zeros through one QUIC stream of quinn's.
//!
//!     quinn-perf receive ADDRESS:PORT KEY CERTIFICATE
//!     quinn-perf send ADDRESS:PORT ALGORITHM BYTES UDP_PAYLOAD QLOG

use std::sync::Arc;
use std::{env, error::Error, fs::File, net::SocketAddr};

use quinn::congestion::{BbrConfig, CubicConfig, NewRenoConfig};
use quinn::crypto::rustls::QuicClientConfig;
use quinn::rustls::client::danger::{
    HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier,
};
use quinn::rustls::pki_types::{pem::PemObject, CertificateDer, PrivateKeyDer};
use quinn::rustls::pki_types::{ServerName, UnixTime};
use quinn::rustls::{self, DigitallySignedStruct, SignatureScheme};
use quinn::{ClientConfig, Endpoint, QlogConfig, ServerConfig, TransportConfig};
use tokio::signal::unix::{signal, SignalKind};

type Outcome = Result<(), Box<dyn Error>>;

/// So that congestion control, and not flow control, sets the rate.
const WINDOW_BYTES: u32 = 1 << 28;
static ZEROS: [u8; 65536] = [0; 65536];

#[tokio::main(flavor = "current_thread")]
async fn main() -> Outcome {
    let words: Vec<String> = env::args().skip(1).collect();
    match words.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["receive", address, key, certificate] => receive(address.parse()?, key, certificate).await,
        ["send", address, algorithm, bytes, payload, qlog] => {
            let transport = sending(algorithm, payload.parse()?, qlog)?;
            send(address.parse()?, transport, bytes.parse()?).await
        }
        _ => Err("the top of main.rs gives the usage".into()),
    }
}

/// Prints its total when the stream ends, or when it is stopped.
async fn receive(address: SocketAddr, key: &str, certificate: &str) -> Outcome {
    let mut config = ServerConfig::with_single_cert(
        vec![CertificateDer::from_pem_file(certificate)?],
        PrivateKeyDer::from_pem_file(key)?,
    )?;
    let mut transport = TransportConfig::default();
    transport.stream_receive_window(WINDOW_BYTES.into());
    config.transport_config(Arc::new(transport));
    let mut stopped = signal(SignalKind::terminate())?;
    let endpoint = Endpoint::server(config, address)?;
    let mut total = 0;
    let outcome = tokio::select! {
        outcome = read_stream(&endpoint, &mut total) => outcome,
        _ = stopped.recv() => Ok(()),
    };
    println!("received {total} bytes");
    outcome
}

async fn read_stream(endpoint: &Endpoint, total: &mut usize) -> Outcome {
    let connection = endpoint.accept().await.ok_or("closed")?.await?;
    let mut stream = connection.accept_uni().await?;
    while let Some(chunk) = stream.read_chunk(usize::MAX, true).await? {
        *total += chunk.bytes.len();
    }
    Ok(())
}

fn sending(algorithm: &str, payload: u16, qlog: &str) -> Result<TransportConfig, Box<dyn Error>> {
    let mut transport = TransportConfig::default();
    transport.congestion_controller_factory(match algorithm {
        "cubic" => Arc::new(CubicConfig::default()),
        "reno" => Arc::new(NewRenoConfig::default()),
        "bbr" => Arc::new(BbrConfig::default()),
        _ => return Err(format!("quinn has no algorithm {algorithm}").into()),
    });
    let mut log = QlogConfig::default();
    log.writer(Box::new(std::io::BufWriter::new(File::create(qlog)?)));
    transport
        .qlog_stream(log.into_stream())
        .send_window(WINDOW_BYTES.into())
        .initial_mtu(payload)
        .mtu_discovery_config(None);
    Ok(transport)
}

async fn send(server: SocketAddr, transport: TransportConfig, mut left: usize) -> Outcome {
    #[allow(deprecated)] // ring's ciphers will do
    let tls = rustls::ClientConfig::builder()
        .dangerous()
        .with_custom_certificate_verifier(Arc::new(AnyServer))
        .with_no_client_auth();
    let mut config = ClientConfig::new(Arc::new(QuicClientConfig::try_from(tls)?));
    config.transport_config(Arc::new(transport));
    let any = if server.is_ipv6() {
        "[::]:0"
    } else {
        "0.0.0.0:0"
    };
    let endpoint = Endpoint::client(any.parse()?)?;
    let connection = endpoint.connect_with(config, server, "lab")?.await?;
    let mut stream = connection.open_uni().await?;
    while left > 0 {
        let block = &ZEROS[..left.min(ZEROS.len())];
        stream.write_chunk(block.into()).await?;
        left -= block.len();
    }
    stream.finish()?;
    connection.closed().await;
    Ok(())
}

/// The server's certificate is made for one trial, and guards only zeros.
#[derive(Debug)]
struct AnyServer;

impl ServerCertVerifier for AnyServer {
    fn verify_server_cert(
        &self,
        _: &CertificateDer,
        _: &[CertificateDer],
        _: &ServerName,
        _: &[u8],
        _: UnixTime,
    ) -> Result<ServerCertVerified, rustls::Error> {
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        _: &[u8],
        _: &CertificateDer,
        _: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        Ok(HandshakeSignatureValid::assertion())
    }

    fn verify_tls13_signature(
        &self,
        _: &[u8],
        _: &CertificateDer,
        _: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        Ok(HandshakeSignatureValid::assertion())
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        vec![SignatureScheme::ED25519]
    }
}
