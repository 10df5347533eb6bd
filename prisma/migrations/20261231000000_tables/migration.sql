-- CreateEnum
CREATE TYPE "Role" AS ENUM ('operator', 'proposer', 'viewer');

-- CreateEnum
CREATE TYPE "ModificationState" AS ENUM ('proposed', 'validated', 'active', 'rejected', 'retired');

-- CreateEnum
CREATE TYPE "GenerationCause" AS ENUM ('initial', 'apply', 'revert', 'rollback');

-- CreateEnum
CREATE TYPE "RunStatus" AS ENUM ('running', 'finished', 'cancelled', 'failed');

-- CreateEnum
CREATE TYPE "ExperimentPurpose" AS ENUM ('validation', 'screening', 'monitor', 'window');

-- CreateEnum
CREATE TYPE "BatchPurpose" AS ENUM ('solve', 'check', 'probe');

-- CreateEnum
CREATE TYPE "TrialMode" AS ENUM ('agent', 'start', 'solution');

-- CreateEnum
CREATE TYPE "TrialStatus" AS ENUM ('pending', 'queued', 'running', 'finished', 'lost', 'cancelled');

-- CreateEnum
CREATE TYPE "SessionStatus" AS ENUM ('queued', 'running', 'finished', 'failed', 'cancelled');

-- CreateEnum
CREATE TYPE "SessionKind" AS ENUM ('trial', 'work', 'imported', 'proposer');

-- CreateTable
CREATE TABLE "Token" (
    "id" UUID NOT NULL,
    "name" TEXT NOT NULL,
    "role" "Role" NOT NULL,
    "hash" TEXT NOT NULL,
    "isSignIn" BOOLEAN NOT NULL DEFAULT false,
    "createdAt" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,
    "expiresAt" TIMESTAMPTZ(3),
    "revokedAt" TIMESTAMPTZ(3),
    "parentId" UUID,
    "sequence" SERIAL NOT NULL,

    CONSTRAINT "Token_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "Project" (
    "id" UUID NOT NULL,
    "name" TEXT NOT NULL,
    "conditions" JSONB NOT NULL,
    "checkout" JSONB,
    "head" JSONB,
    "generation" INTEGER NOT NULL,
    "frozenReason" TEXT,
    "webhookCursor" INTEGER NOT NULL DEFAULT 0,
    "webhookBusyUntil" TIMESTAMPTZ(3),
    "webhookError" TEXT,
    "createdAt" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,
    "sequence" SERIAL NOT NULL,

    CONSTRAINT "Project_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "Blob" (
    "digest" TEXT NOT NULL,
    "content" BYTEA NOT NULL,

    CONSTRAINT "Blob_pkey" PRIMARY KEY ("digest")
);

-- CreateTable
CREATE TABLE "TaskVersion" (
    "digest" TEXT NOT NULL,
    "task" JSONB NOT NULL,

    CONSTRAINT "TaskVersion_pkey" PRIMARY KEY ("digest")
);

-- CreateTable
CREATE TABLE "Suite" (
    "digest" TEXT NOT NULL,
    "taskDigests" TEXT[],

    CONSTRAINT "Suite_pkey" PRIMARY KEY ("digest")
);

-- CreateTable
CREATE TABLE "Harness" (
    "digest" TEXT NOT NULL,
    "artifacts" JSONB NOT NULL,

    CONSTRAINT "Harness_pkey" PRIMARY KEY ("digest")
);

-- CreateTable
CREATE TABLE "Modification" (
    "id" UUID NOT NULL,
    "projectId" UUID NOT NULL,
    "description" TEXT NOT NULL,
    "payload" JSONB NOT NULL,
    "fingerprint" TEXT NOT NULL,
    "layer" TEXT NOT NULL,
    "metric" TEXT NOT NULL,
    "state" "ModificationState" NOT NULL DEFAULT 'proposed',
    "parentId" UUID,
    "sessionId" UUID,
    "source" JSONB,
    "experimentId" UUID,
    "proposedBy" TEXT NOT NULL,
    "approvedBy" TEXT,
    "createdAt" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,
    "sequence" SERIAL NOT NULL,

    CONSTRAINT "Modification_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "Generation" (
    "projectId" UUID NOT NULL,
    "number" INTEGER NOT NULL,
    "harnessDigest" TEXT NOT NULL,
    "modificationIds" UUID[],
    "cause" "GenerationCause" NOT NULL,
    "reason" TEXT,
    "actor" TEXT NOT NULL,
    "createdAt" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,

    CONSTRAINT "Generation_pkey" PRIMARY KEY ("projectId","number")
);

-- CreateTable
CREATE TABLE "Experiment" (
    "id" UUID NOT NULL,
    "projectId" UUID NOT NULL,
    "purpose" "ExperimentPurpose" NOT NULL,
    "modificationId" UUID,
    "evidenceKey" TEXT NOT NULL,
    "continuesId" UUID,
    "generation" INTEGER NOT NULL,
    "conditions" JSONB NOT NULL,
    "baselineDigest" TEXT NOT NULL,
    "candidateDigest" TEXT NOT NULL,
    "design" JSONB NOT NULL,
    "autonomousIndex" INTEGER,
    "autonomous" BOOLEAN NOT NULL,
    "concurrency" INTEGER NOT NULL,
    "status" "RunStatus" NOT NULL DEFAULT 'running',
    "reading" JSONB NOT NULL,
    "warnings" JSONB NOT NULL,
    "spend" JSONB NOT NULL,
    "sharedTrials" INTEGER NOT NULL DEFAULT 0,
    "error" TEXT,
    "createdAt" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,
    "endedAt" TIMESTAMPTZ(3),
    "sequence" SERIAL NOT NULL,

    CONSTRAINT "Experiment_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "Pair" (
    "experimentId" UUID NOT NULL,
    "index" INTEGER NOT NULL,
    "baselineId" UUID NOT NULL,
    "candidateId" UUID NOT NULL,

    CONSTRAINT "Pair_pkey" PRIMARY KEY ("experimentId","index")
);

-- CreateTable
CREATE TABLE "Batch" (
    "id" UUID NOT NULL,
    "projectId" UUID NOT NULL,
    "purpose" "BatchPurpose" NOT NULL,
    "generation" INTEGER NOT NULL,
    "conditions" JSONB NOT NULL,
    "harnessDigest" TEXT NOT NULL,
    "concurrency" INTEGER NOT NULL,
    "planned" INTEGER NOT NULL,
    "autonomous" BOOLEAN NOT NULL,
    "status" "RunStatus" NOT NULL DEFAULT 'running',
    "spend" JSONB NOT NULL,
    "error" TEXT,
    "createdAt" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,
    "endedAt" TIMESTAMPTZ(3),
    "sequence" SERIAL NOT NULL,

    CONSTRAINT "Batch_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "Trial" (
    "id" UUID NOT NULL,
    "projectId" UUID NOT NULL,
    "experimentId" UUID,
    "batchId" UUID,
    "mode" "TrialMode" NOT NULL,
    "taskId" TEXT NOT NULL,
    "taskDigest" TEXT NOT NULL,
    "harnessDigest" TEXT NOT NULL,
    "agentDigest" TEXT NOT NULL,
    "status" "TrialStatus" NOT NULL DEFAULT 'pending',
    "attempts" INTEGER NOT NULL DEFAULT 0,
    "failures" INTEGER NOT NULL DEFAULT 0,
    "notBefore" TIMESTAMPTZ(3),
    "passed" BOOLEAN,
    "measures" JSONB,
    "simulated" BOOLEAN NOT NULL DEFAULT false,
    "createdAt" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,
    "sequence" SERIAL NOT NULL,

    CONSTRAINT "Trial_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "Session" (
    "id" UUID NOT NULL,
    "projectId" UUID NOT NULL,
    "trialId" UUID,
    "kind" "SessionKind" NOT NULL,
    "harnessDigest" TEXT,
    "provider" TEXT,
    "ticket" INTEGER,
    "friction" JSONB,
    "origin" JSONB,
    "sourceKey" TEXT,
    "request" JSONB,
    "status" "SessionStatus" NOT NULL,
    "worker" TEXT,
    "leaseUntil" TIMESTAMPTZ(3),
    "totals" JSONB NOT NULL,
    "result" JSONB,
    "error" TEXT,
    "createdAt" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,
    "endedAt" TIMESTAMPTZ(3),
    "sequence" SERIAL NOT NULL,

    CONSTRAINT "Session_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "Hold" (
    "sessionId" UUID NOT NULL,
    "projectId" UUID NOT NULL,
    "experimentId" UUID,
    "usd" DOUBLE PRECISION NOT NULL,
    "tokens" DOUBLE PRECISION NOT NULL,
    "spentUsd" DOUBLE PRECISION NOT NULL,
    "spentTokens" DOUBLE PRECISION NOT NULL,

    CONSTRAINT "Hold_pkey" PRIMARY KEY ("sessionId")
);

-- CreateTable
CREATE TABLE "LedgerEntry" (
    "projectId" UUID NOT NULL,
    "number" INTEGER NOT NULL,
    "sessionId" UUID NOT NULL,
    "at" TIMESTAMPTZ(3) NOT NULL,
    "usd" DOUBLE PRECISION NOT NULL,
    "tokens" DOUBLE PRECISION NOT NULL,
    "seconds" DOUBLE PRECISION NOT NULL,
    "totalUsd" DOUBLE PRECISION NOT NULL,
    "totalTokens" DOUBLE PRECISION NOT NULL,
    "totalSeconds" DOUBLE PRECISION NOT NULL,

    CONSTRAINT "LedgerEntry_pkey" PRIMARY KEY ("projectId","number")
);

-- CreateTable
CREATE TABLE "LoopRun" (
    "id" UUID NOT NULL,
    "projectId" UUID NOT NULL,
    "applies" BOOLEAN NOT NULL,
    "startedBy" TEXT NOT NULL,
    "concurrency" INTEGER NOT NULL,
    "status" "RunStatus" NOT NULL DEFAULT 'running',
    "progress" JSONB NOT NULL,
    "createdAt" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,
    "endedAt" TIMESTAMPTZ(3),
    "sequence" SERIAL NOT NULL,

    CONSTRAINT "LoopRun_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "TraceEvent" (
    "sessionId" UUID NOT NULL,
    "index" INTEGER NOT NULL,
    "at" TIMESTAMPTZ(3) NOT NULL,
    "event" JSONB NOT NULL,

    CONSTRAINT "TraceEvent_pkey" PRIMARY KEY ("sessionId","index")
);

-- CreateTable
CREATE TABLE "RecallEntry" (
    "sessionId" UUID NOT NULL,
    "index" INTEGER NOT NULL,
    "projectId" UUID NOT NULL,
    "text" TEXT NOT NULL,
    "words" tsvector NOT NULL,

    CONSTRAINT "RecallEntry_pkey" PRIMARY KEY ("sessionId","index")
);

-- CreateTable
CREATE TABLE "ImportedEvent" (
    "projectId" UUID NOT NULL,
    "key" UUID NOT NULL,

    CONSTRAINT "ImportedEvent_pkey" PRIMARY KEY ("projectId","key")
);

-- CreateTable
CREATE TABLE "IdempotentRequest" (
    "digest" TEXT NOT NULL,
    "requestDigest" TEXT NOT NULL,
    "attemptId" UUID NOT NULL,
    "applied" BOOLEAN NOT NULL DEFAULT false,
    "status" INTEGER,
    "body" TEXT,
    "createdAt" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,

    CONSTRAINT "IdempotentRequest_pkey" PRIMARY KEY ("digest")
);

-- CreateTable
CREATE TABLE "Provider" (
    "name" TEXT NOT NULL,
    "tickets" INTEGER NOT NULL,
    "concurrency" INTEGER,
    "limitedAt" TIMESTAMPTZ(3),

    CONSTRAINT "Provider_pkey" PRIMARY KEY ("name")
);

-- CreateTable
CREATE TABLE "Worker" (
    "id" UUID NOT NULL,
    "slots" INTEGER NOT NULL,
    "leaseUntil" TIMESTAMPTZ(3) NOT NULL,

    CONSTRAINT "Worker_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "AuditEntry" (
    "chain" TEXT NOT NULL,
    "number" INTEGER NOT NULL,
    "at" TIMESTAMPTZ(3) NOT NULL,
    "actor" TEXT NOT NULL,
    "action" TEXT NOT NULL,
    "subjectId" TEXT,
    "reason" TEXT,
    "detail" JSONB NOT NULL,
    "hash" TEXT NOT NULL,

    CONSTRAINT "AuditEntry_pkey" PRIMARY KEY ("chain","number")
);

-- CreateTable
CREATE TABLE "AuditHead" (
    "chain" TEXT NOT NULL,
    "number" INTEGER NOT NULL,
    "hash" TEXT NOT NULL,

    CONSTRAINT "AuditHead_pkey" PRIMARY KEY ("chain")
);

-- CreateIndex
CREATE UNIQUE INDEX "Token_hash_key" ON "Token"("hash");

-- CreateIndex
CREATE UNIQUE INDEX "Token_sequence_key" ON "Token"("sequence");

-- CreateIndex
CREATE UNIQUE INDEX "Project_name_key" ON "Project"("name");

-- CreateIndex
CREATE UNIQUE INDEX "Project_sequence_key" ON "Project"("sequence");

-- CreateIndex
CREATE UNIQUE INDEX "Modification_sequence_key" ON "Modification"("sequence");

-- CreateIndex
CREATE INDEX "Modification_projectId_sequence_idx" ON "Modification"("projectId", "sequence");

-- CreateIndex
CREATE INDEX "Modification_projectId_fingerprint_idx" ON "Modification"("projectId", "fingerprint");

-- CreateIndex
CREATE UNIQUE INDEX "Experiment_sequence_key" ON "Experiment"("sequence");

-- CreateIndex
CREATE INDEX "Experiment_projectId_sequence_idx" ON "Experiment"("projectId", "sequence");

-- CreateIndex
CREATE INDEX "Experiment_projectId_evidenceKey_idx" ON "Experiment"("projectId", "evidenceKey");

-- CreateIndex
CREATE INDEX "Experiment_status_idx" ON "Experiment"("status");

-- CreateIndex
CREATE UNIQUE INDEX "Pair_baselineId_experimentId_key" ON "Pair"("baselineId", "experimentId");

-- CreateIndex
CREATE UNIQUE INDEX "Pair_candidateId_experimentId_key" ON "Pair"("candidateId", "experimentId");

-- CreateIndex
CREATE UNIQUE INDEX "Batch_sequence_key" ON "Batch"("sequence");

-- CreateIndex
CREATE INDEX "Batch_projectId_sequence_idx" ON "Batch"("projectId", "sequence");

-- CreateIndex
CREATE INDEX "Batch_status_idx" ON "Batch"("status");

-- CreateIndex
CREATE INDEX "Trial_batchId_status_sequence_idx" ON "Trial"("batchId", "status", "sequence");

-- CreateIndex
CREATE INDEX "Trial_batchId_sequence_idx" ON "Trial"("batchId", "sequence");

-- CreateIndex
CREATE INDEX "Trial_experimentId_sequence_idx" ON "Trial"("experimentId", "sequence");

-- CreateIndex
CREATE INDEX "Trial_projectId_agentDigest_harnessDigest_taskDigest_sequen_idx" ON "Trial"("projectId", "agentDigest", "harnessDigest", "taskDigest", "sequence");

-- CreateIndex
CREATE INDEX "Trial_projectId_sequence_idx" ON "Trial"("projectId", "sequence");

-- CreateIndex
CREATE INDEX "Trial_projectId_taskId_sequence_idx" ON "Trial"("projectId", "taskId", "sequence");

-- CreateIndex
CREATE INDEX "Session_trialId_idx" ON "Session"("trialId");

-- CreateIndex
CREATE INDEX "Session_projectId_kind_sequence_idx" ON "Session"("projectId", "kind", "sequence");

-- CreateIndex
CREATE INDEX "Session_projectId_kind_createdAt_idx" ON "Session"("projectId", "kind", "createdAt");

-- CreateIndex
CREATE INDEX "Session_leaseUntil_idx" ON "Session"("leaseUntil");

-- CreateIndex
CREATE INDEX "Session_status_idx" ON "Session"("status");

-- CreateIndex
CREATE UNIQUE INDEX "Session_projectId_sourceKey_key" ON "Session"("projectId", "sourceKey");

-- CreateIndex
CREATE INDEX "Hold_projectId_idx" ON "Hold"("projectId");

-- CreateIndex
CREATE UNIQUE INDEX "LedgerEntry_sessionId_key" ON "LedgerEntry"("sessionId");

-- CreateIndex
CREATE INDEX "LedgerEntry_projectId_at_number_idx" ON "LedgerEntry"("projectId", "at", "number");

-- CreateIndex
CREATE UNIQUE INDEX "LoopRun_sequence_key" ON "LoopRun"("sequence");

-- CreateIndex
CREATE INDEX "LoopRun_projectId_sequence_idx" ON "LoopRun"("projectId", "sequence");

-- CreateIndex
CREATE INDEX "LoopRun_status_idx" ON "LoopRun"("status");

-- CreateIndex
CREATE INDEX "RecallEntry_words_idx" ON "RecallEntry" USING GIN ("words");

-- CreateIndex
CREATE UNIQUE INDEX "IdempotentRequest_attemptId_key" ON "IdempotentRequest"("attemptId");

-- CreateIndex
CREATE INDEX "IdempotentRequest_createdAt_idx" ON "IdempotentRequest"("createdAt");

-- CreateIndex
CREATE INDEX "AuditEntry_chain_at_idx" ON "AuditEntry"("chain", "at");

-- CreateIndex
CREATE INDEX "AuditEntry_chain_action_number_idx" ON "AuditEntry"("chain", "action", "number");

-- CreateIndex
CREATE INDEX "AuditEntry_subjectId_idx" ON "AuditEntry"("subjectId");

-- AddForeignKey
ALTER TABLE "Modification" ADD CONSTRAINT "Modification_projectId_fkey" FOREIGN KEY ("projectId") REFERENCES "Project"("id") ON DELETE RESTRICT ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "Modification" ADD CONSTRAINT "Modification_parentId_fkey" FOREIGN KEY ("parentId") REFERENCES "Modification"("id") ON DELETE RESTRICT ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "Generation" ADD CONSTRAINT "Generation_projectId_fkey" FOREIGN KEY ("projectId") REFERENCES "Project"("id") ON DELETE RESTRICT ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "Generation" ADD CONSTRAINT "Generation_harnessDigest_fkey" FOREIGN KEY ("harnessDigest") REFERENCES "Harness"("digest") ON DELETE RESTRICT ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "Experiment" ADD CONSTRAINT "Experiment_projectId_fkey" FOREIGN KEY ("projectId") REFERENCES "Project"("id") ON DELETE RESTRICT ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "Experiment" ADD CONSTRAINT "Experiment_modificationId_fkey" FOREIGN KEY ("modificationId") REFERENCES "Modification"("id") ON DELETE RESTRICT ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "Pair" ADD CONSTRAINT "Pair_experimentId_fkey" FOREIGN KEY ("experimentId") REFERENCES "Experiment"("id") ON DELETE RESTRICT ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "Pair" ADD CONSTRAINT "Pair_baselineId_fkey" FOREIGN KEY ("baselineId") REFERENCES "Trial"("id") ON DELETE RESTRICT ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "Pair" ADD CONSTRAINT "Pair_candidateId_fkey" FOREIGN KEY ("candidateId") REFERENCES "Trial"("id") ON DELETE RESTRICT ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "Batch" ADD CONSTRAINT "Batch_projectId_fkey" FOREIGN KEY ("projectId") REFERENCES "Project"("id") ON DELETE RESTRICT ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "Trial" ADD CONSTRAINT "Trial_projectId_fkey" FOREIGN KEY ("projectId") REFERENCES "Project"("id") ON DELETE RESTRICT ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "Trial" ADD CONSTRAINT "Trial_experimentId_fkey" FOREIGN KEY ("experimentId") REFERENCES "Experiment"("id") ON DELETE RESTRICT ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "Trial" ADD CONSTRAINT "Trial_batchId_fkey" FOREIGN KEY ("batchId") REFERENCES "Batch"("id") ON DELETE RESTRICT ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "Trial" ADD CONSTRAINT "Trial_taskDigest_fkey" FOREIGN KEY ("taskDigest") REFERENCES "TaskVersion"("digest") ON DELETE RESTRICT ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "Trial" ADD CONSTRAINT "Trial_harnessDigest_fkey" FOREIGN KEY ("harnessDigest") REFERENCES "Harness"("digest") ON DELETE RESTRICT ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "Session" ADD CONSTRAINT "Session_projectId_fkey" FOREIGN KEY ("projectId") REFERENCES "Project"("id") ON DELETE RESTRICT ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "Session" ADD CONSTRAINT "Session_trialId_fkey" FOREIGN KEY ("trialId") REFERENCES "Trial"("id") ON DELETE RESTRICT ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "TraceEvent" ADD CONSTRAINT "TraceEvent_sessionId_fkey" FOREIGN KEY ("sessionId") REFERENCES "Session"("id") ON DELETE RESTRICT ON UPDATE CASCADE;
