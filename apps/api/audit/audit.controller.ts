import { Get, Query } from '@nestjs/common';
import { z } from 'zod';
import { sinceSchema, startOf } from '#core/duration';
import { AuditService } from '#governance/audit-service';
import { mapPage, type Page } from '#store/page';
import type { Project } from '#store/rows';
import { pageOf, pageQuerySchema } from '../http/paging.js';
import { InProject, ProjectController } from '../http/project-scope.js';
import { AUDITORS, Route } from '../http/route.js';
import { auditEntrySchema, type AuditEntryView, auditEntryView } from './audit.view.js';

const entriesQuerySchema = pageQuerySchema.extend({ since: sinceSchema.optional() });
const verificationSchema = z
  .object({ intact: z.boolean(), fault: z.string().nullable(), entries: z.int(), head: z.string() })
  .meta({ id: 'Verification' });

@ProjectController('Audit', 'audit')
export class AuditController {
  constructor(private readonly audit: AuditService) {}

  @Get('entries')
  @Route({ summary: 'The audit log, newest first', roles: AUDITORS, returns: pageOf(auditEntrySchema) })
  async entries(
    @InProject() project: Project,
    @Query({ schema: entriesQuerySchema }) { since, ...page }: z.infer<typeof entriesQuerySchema>,
  ): Promise<Page<AuditEntryView>> {
    return mapPage(
      await this.audit.entries(project, since ? startOf(since, new Date()) : undefined, page),
      auditEntryView,
    );
  }

  @Get('verification')
  @Route({
    summary: 'Check the log for an altered or missing entry',
    roles: AUDITORS,
    returns: verificationSchema,
  })
  async verify(@InProject() project: Project): Promise<z.infer<typeof verificationSchema>> {
    const { fault, head } = await this.audit.verify(project);
    return { intact: fault === null, fault, entries: head.number, head: head.hash };
  }
}
