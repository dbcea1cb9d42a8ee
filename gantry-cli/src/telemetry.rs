//! Sends Gantry's spans to an OpenTelemetry collector.

use anyhow::Result;
use opentelemetry::trace::TracerProvider as _;
use opentelemetry_sdk::Resource;
use opentelemetry_sdk::trace::SdkTracerProvider;
use tracing_subscriber::filter::{LevelFilter, Targets};
use tracing_subscriber::prelude::*;

/// Sends what is left when dropped.
pub struct Exporter(SdkTracerProvider);

impl Exporter {
    /// Starts exporting if OpenTelemetry's own variables name an endpoint.
    pub fn from_environment() -> Result<Option<Self>> {
        let endpoints = [
            "OTEL_EXPORTER_OTLP_ENDPOINT",
            "OTEL_EXPORTER_OTLP_TRACES_ENDPOINT",
        ];
        if endpoints
            .iter()
            .all(|name| std::env::var_os(name).is_none())
        {
            return Ok(None);
        }
        let service = std::env::var("OTEL_SERVICE_NAME").unwrap_or_else(|_| "gantry".into());
        let provider = SdkTracerProvider::builder()
            .with_batch_exporter(
                opentelemetry_otlp::SpanExporter::builder()
                    .with_http()
                    .build()?,
            )
            .with_resource(Resource::builder().with_service_name(service).build())
            .build();
        // Other crates log what they send and receive.
        let only_ours = Targets::new().with_target("gantry_runtime::spans", LevelFilter::INFO);
        let layer = tracing_opentelemetry::layer().with_tracer(provider.tracer("gantry"));
        tracing_subscriber::registry()
            .with(layer)
            .with(only_ours)
            .try_init()?;
        Ok(Some(Self(provider)))
    }
}

impl Drop for Exporter {
    fn drop(&mut self) {
        if let Err(error) = self.0.shutdown() {
            crate::terminal::error(format_args!("spans were not exported: {error}"));
        }
    }
}
