import { type DynamicModule, Module } from '@nestjs/common';
import { APP_FILTER, APP_GUARD, APP_PIPE } from '@nestjs/core';
import type { MachineCache } from '#core/tasks/cache';
import { AuditService } from '#governance/audit/audit-service';
import { CheckService } from '#governance/checks/check-service';
import { JudgeService } from '#governance/checks/judge-service';
import { ExperimentService } from '#governance/experiments/experiment-service';
import { RaceService } from '#governance/experiments/race-service';
import { PlanService } from '#governance/experiments/plan-service';
import { GenerationService } from '#governance/generation-service';
import { ImportService } from '#governance/import-service';
import { LiveService } from '#governance/live/live-service';
import { MemoryService } from '#governance/live/memory-service';
import { LoopService } from '#governance/loop/loop-service';
import { MistakeService } from '#governance/mistakes/mistake-service';
import { ModificationService } from '#governance/modifications/modification-service';
import { ProjectService } from '#governance/project-service';
import { RuleService } from '#governance/rules/rule-service';
import { DraftService } from '#governance/rules/draft-service';
import { SessionService } from '#governance/session-service';
import { TokenService } from '#governance/token-service';
import { BatchService } from '#governance/trials/batch-service';
import { TrialService } from '#governance/trials/trial-service';
import { Store } from '#store/store';
import { AuditController } from './audit/audit.controller.js';
import { BatchController } from './batches/batch.controller.js';
import { CheckController } from './checks/check.controller.js';
import { JudgeController } from './checks/judge.controller.js';
import { EventController } from './events/event.controller.js';
import { ExperimentController } from './experiments/experiment.controller.js';
import { RaceController } from './experiments/race.controller.js';
import { PlanningController } from './experiments/planning.controller.js';
import { GenerationController } from './generations/generation.controller.js';
import { HealthController } from './health.controller.js';
import { RoleGuard } from './http/auth.js';
import { ProblemFilter } from './http/problem.js';
import { ZodPipe } from './http/validation.js';
import { LiveController } from './live/live.controller.js';
import { MemoryController } from './live/memory.controller.js';
import { LoopController } from './loop/loop.controller.js';
import { ModificationController } from './modifications/modification.controller.js';
import { Monitor } from './monitor.js';
import { CheckoutController, CHECKOUTS, type Checkouts } from './projects/checkout.controller.js';
import { WaitReasonController } from './projects/wait-reason.controller.js';
import { ProjectListController, ProjectStateController } from './projects/project.controller.js';
import { RuleController } from './rules/rule.controller.js';
import { DraftController } from './rules/draft.controller.js';
import { ImportController } from './sessions/import.controller.js';
import { MistakeController } from './sessions/mistake.controller.js';
import { SessionController } from './sessions/session.controller.js';
import { BlobController } from './suites/blob.controller.js';
import { CacheController, MACHINE_CACHE } from './suites/cache.controller.js';
import { TaskController } from './suites/task.controller.js';
import { PAWL_COMMAND, TokenController } from './tokens/token.controller.js';
import { TrialController } from './trials/trial.controller.js';

/** Plain classes over the store, so that the worker can use them without Nest. */
const SERVICES = [
  AuditService,
  BatchService,
  CheckService,
  DraftService,
  ExperimentService,
  GenerationService,
  ImportService,
  JudgeService,
  LiveService,
  LoopService,
  MemoryService,
  MistakeService,
  ModificationService,
  PlanService,
  ProjectService,
  RaceService,
  RuleService,
  SessionService,
  TokenService,
  TrialService,
];

const CONTROLLERS = [
  TokenController,
  ProjectListController,
  ProjectStateController,
  CheckoutController,
  WaitReasonController,
  BlobController,
  TaskController,
  CacheController,
  ModificationController,
  ExperimentController,
  RaceController,
  PlanningController,
  GenerationController,
  BatchController,
  TrialController,
  SessionController,
  LiveController,
  MemoryController,
  ImportController,
  MistakeController,
  CheckController,
  JudgeController,
  DraftController,
  RuleController,
  LoopController,
  AuditController,
  EventController,
];

export interface ModuleOptions {
  store: Store;
  cache: MachineCache;
  checkouts?: Checkouts;
  /** What starts Pawl on this machine, if `pawl` does not. */
  command?: string;
  /** For a worker: only `/health`, `/ready` and `/metrics`. */
  monitorOnly?: boolean;
}

@Module({
  controllers: [HealthController],
  providers: [
    ...SERVICES.map((Service) => ({
      provide: Service,
      useFactory: (store: Store) => new Service(store),
      inject: [Store],
    })),
    { provide: APP_GUARD, useClass: RoleGuard },
    { provide: APP_PIPE, useClass: ZodPipe },
    { provide: APP_FILTER, useClass: ProblemFilter },
  ],
})
export class ApiModule {
  static on(
    monitor: Monitor,
    { store, cache, checkouts = new Map(), command, monitorOnly }: ModuleOptions,
  ): DynamicModule {
    return {
      module: ApiModule,
      controllers: monitorOnly ? [] : CONTROLLERS,
      providers: [
        { provide: Store, useValue: store },
        { provide: Monitor, useValue: monitor },
        { provide: MACHINE_CACHE, useValue: cache },
        { provide: CHECKOUTS, useValue: checkouts },
        { provide: PAWL_COMMAND, useValue: command ?? null },
      ],
    };
  }
}
