# For the OpenTelemetry Collector's builder: no more than takes OTLP and serves it to Prometheus.
dist:
  name: otelcol
  output_path: .
receivers:
  - gomod: go.opentelemetry.io/collector/receiver/otlpreceiver v0.148.0
exporters:
  - gomod: github.com/open-telemetry/opentelemetry-collector-contrib/exporter/prometheusexporter v0.148.0
providers:
  - gomod: go.opentelemetry.io/collector/confmap/provider/envprovider v1.54.0
