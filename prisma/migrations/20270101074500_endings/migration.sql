ALTER TABLE "Experiment" ADD COLUMN "cancelReason" TEXT;
ALTER TABLE "Batch" ADD COLUMN "cancelReason" TEXT;

-- For searching a session's prompts without reading its whole trace. Prisma can't express a partial index.
CREATE INDEX "TraceEvent_prompts_idx" ON "TraceEvent" ("sessionId") WHERE event ->> 'type' = 'prompt';
