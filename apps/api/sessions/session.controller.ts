import { Body, Get, Param, Post, Put, Query, StreamableFile } from '@nestjs/common';
import { ApiProduces } from '@nestjs/swagger';
import { z } from 'zod';
import type { Actor } from '#core/projects/actor';
import { modelChoiceSchema, promptSchema } from '#core/sessions/live';
import { type Head, headSchema } from '#core/sessions/session';
import { textSchema } from '#core/text';
import { SessionService } from '#governance/session-service';
import { mapPage, type Page } from '#store/page';
import type { Project } from '#store/rows';
import { pageOf, type PageQuery, pageQuerySchema } from '../http/paging.js';
import { InProject, ProjectController } from '../http/project-scope.js';
import { AUDITORS, Caller, EVERYONE, OPERATOR, Route } from '../http/route.js';
import { idSchema } from '../http/validation.js';
import {
  sessionSchema,
  type SessionView,
  sessionView,
  timedEventSchema,
  type TimedEventView,
  timedEventView,
} from './session.view.js';

const askSchema = modelChoiceSchema.omit({ effort: true }).extend({
  prompt: promptSchema,
  follows: z.string().optional().describe('The session to follow up'),
});

const listQuerySchema = pageQuerySchema.extend({
  kind: z.enum(['work', 'imported', 'proposer']).optional(),
  search: textSchema(200)
    .optional()
    .describe('Words that must each be in one of its prompts, or start an id'),
  liveId: idSchema.optional().describe('Only the prompts of this live session'),
  fold: z.stringbool().optional().describe('List a live session once, by its latest prompt'),
});

@ProjectController('Sessions')
export class SessionController {
  constructor(private readonly sessions: SessionService) {}

  @Put('head')
  @Route({ summary: 'Set the commit that real work starts from', roles: OPERATOR, status: 204 })
  setHead(
    @InProject() project: Project,
    @Body({ schema: headSchema }) head: Head,
    @Caller() caller: Actor,
  ): Promise<void> {
    return this.sessions.setHead(project, head, caller);
  }

  @Post('sessions')
  @Route({
    summary: 'Ask for real work under the live harness',
    roles: OPERATOR,
    status: 202,
    returns: sessionSchema,
  })
  async ask(
    @InProject() project: Project,
    @Body({ schema: askSchema }) ask: z.infer<typeof askSchema>,
    @Caller() caller: Actor,
  ): Promise<SessionView> {
    return sessionView(await this.sessions.ask(project, ask, caller));
  }

  @Get('sessions')
  @Route({
    summary: 'List sessions of real work, the latest first',
    roles: EVERYONE,
    returns: pageOf(sessionSchema),
  })
  async list(
    @InProject() project: Project,
    @Query({ schema: listQuerySchema }) query: z.infer<typeof listQuerySchema>,
    @Caller() caller: Actor,
  ): Promise<Page<SessionView>> {
    return mapPage(await this.sessions.list(project, query, query, caller), sessionView);
  }

  @Get('sessions/:id')
  @Route({ summary: "Get a session, of real work or a trial's", roles: EVERYONE, returns: sessionSchema })
  async get(
    @InProject() project: Project,
    @Param('id') id: string,
    @Caller() caller: Actor,
  ): Promise<SessionView> {
    return sessionView(await this.sessions.get(project, id, caller));
  }

  @Get('sessions/:id/events')
  @Route({ summary: 'Its trace so far, oldest first', roles: EVERYONE, returns: pageOf(timedEventSchema) })
  async events(
    @InProject() project: Project,
    @Param('id') id: string,
    @Query({ schema: pageQuerySchema }) page: PageQuery,
    @Caller() caller: Actor,
  ): Promise<Page<TimedEventView>> {
    return mapPage(
      await this.sessions.events(await this.sessions.get(project, id, caller), page),
      timedEventView,
    );
  }

  @Get('sessions/:id/patch')
  @ApiProduces('text/x-diff')
  @Route({ summary: 'Its work, for `git apply`', roles: AUDITORS, returns: z.string() })
  async patch(
    @InProject() project: Project,
    @Param('id') id: string,
    @Caller() caller: Actor,
  ): Promise<StreamableFile> {
    return new StreamableFile(await this.sessions.patch(await this.sessions.get(project, id, caller)), {
      type: 'text/x-diff',
    });
  }

  @Post('sessions/:id/cancel')
  @Route({ summary: 'Stop it', roles: OPERATOR, returns: sessionSchema })
  async cancel(
    @InProject() project: Project,
    @Param('id') id: string,
    @Caller() caller: Actor,
  ): Promise<SessionView> {
    return sessionView(await this.sessions.cancel(project, id, caller));
  }
}
