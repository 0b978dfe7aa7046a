import { defaultTextMapGetter, ROOT_CONTEXT } from '@opentelemetry/api';
import { W3CTraceContextPropagator } from '@opentelemetry/core';
import { OTLPTraceExporter as JsonExporter } from '@opentelemetry/exporter-trace-otlp-http';
import { OTLPTraceExporter as ProtobufExporter } from '@opentelemetry/exporter-trace-otlp-proto';
import { defaultResource, detectResources, envDetector, resourceFromAttributes } from '@opentelemetry/resources';
import { BatchSpanProcessor, TracerProvider } from '@opentelemetry/sdk-trace';
import { firstSet, type Environment } from '@pragent/domain';
import { traceReview, type Traced } from './spans';

const EXPORTERS = new Map([
  ['http/protobuf', ProtobufExporter],
  ['http/json', JsonExporter],
]);

/** Sends one review as one trace. The exporter reads its endpoint, headers and timeout from the `OTEL_` variables. */
export async function exportTrace(traced: Traced, env: Environment): Promise<void> {
  const protocol = firstSet(env, 'OTEL_EXPORTER_OTLP_TRACES_PROTOCOL', 'OTEL_EXPORTER_OTLP_PROTOCOL');
  const Exporter = EXPORTERS.get(protocol?.value ?? 'http/protobuf');
  if (!Exporter) throw new Error(`${protocol?.name ?? ''} must be http/protobuf or http/json`);

  const version = traced.run.pragent_version;
  const service = resourceFromAttributes({ 'service.name': 'pragent', 'service.version': version });
  // The spans are made all at once, after the review, so the queue must hold every one.
  const all = { maxQueueSize: Number.MAX_SAFE_INTEGER, maxExportBatchSize: Number.MAX_SAFE_INTEGER };
  const provider = new TracerProvider({
    resource: defaultResource()
      .merge(service)
      .merge(detectResources({ detectors: [envDetector] })),
    spanProcessors: [new BatchSpanProcessor({ exporter: new Exporter(), ...all })],
  });
  const carrier = { traceparent: env.TRACEPARENT, tracestate: env.TRACESTATE };
  const parent = new W3CTraceContextPropagator().extract(ROOT_CONTEXT, carrier, defaultTextMapGetter);
  traceReview(provider.getTracer('pragent', version), parent, traced);
  await provider.shutdown();
}
