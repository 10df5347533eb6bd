import { Body, Controller, Delete, Get, Inject, Param, Post, Query } from '@nestjs/common';
import { ApiTags } from '@nestjs/swagger';
import { z } from 'zod';
import { roleSchema } from '#core/projects/actor';
import { textSchema } from '#core/text';
import { type Bearer, type IssuedToken, TokenService } from '#governance/token-service';
import { mapPage, type Page } from '#store/page';
import type { Token } from '#store/rows';
import { pageOf, type PageQuery, pageQuerySchema } from '../http/paging.js';
import { Caller, EVERYONE, OPERATOR, Route } from '../http/route.js';
import { idSchema, timeSchema } from '../http/validation.js';

/** Pawl's own actors have these names in the audit log, so no token may take one. */
const RESERVED_NAMES = ['pawl', 'local', 'agent', 'loop'];

export const PAWL_COMMAND = Symbol('PawlCommand');

const bearerSchema = z.object({ name: z.string(), role: roleSchema });
const callerSchema = bearerSchema
  .extend({
    command: z
      .string()
      .optional()
      .describe("For an operator: what to type for `pawl`, where that is not on the server's PATH"),
  })
  .meta({ id: 'Caller' });
const newTokenSchema = z.strictObject({
  name: textSchema(100).refine(
    (name) => !RESERVED_NAMES.includes(name),
    "is one of Pawl's own; choose another",
  ),
  role: roleSchema,
});
const tokenSchema = bearerSchema
  .extend({
    id: idSchema,
    createdAt: timeSchema,
    expiresAt: timeSchema.nullable(),
    revokedAt: timeSchema.nullable(),
  })
  .meta({ id: 'Token' });
const issuedSchema = tokenSchema
  .extend({ token: z.string().describe('Shown this once') })
  .meta({ id: 'IssuedToken' });
const codeSchema = z.object({ code: z.string() });

function tokenView({ id, name, role, createdAt, expiresAt, revokedAt }: Token): z.infer<typeof tokenSchema> {
  return {
    id,
    name,
    role,
    createdAt: createdAt.toISOString(),
    expiresAt: expiresAt?.toISOString() ?? null,
    revokedAt: revokedAt?.toISOString() ?? null,
  };
}

function issuedView({ token, secret }: IssuedToken): z.infer<typeof issuedSchema> {
  return { ...tokenView(token), token: secret };
}

@Controller()
@ApiTags('Tokens')
export class TokenController {
  constructor(
    private readonly tokens: TokenService,
    @Inject(PAWL_COMMAND) private readonly command: string | null,
  ) {}

  @Get('me')
  @Route({ summary: "The caller's name and role", roles: EVERYONE, returns: callerSchema })
  me(@Caller() { name, role }: Bearer): z.infer<typeof callerSchema> {
    const { command } = this;
    return { name, role, ...(role === 'operator' && command !== null && { command }) };
  }

  @Post('tokens')
  @Route({ summary: 'Create a token', roles: OPERATOR, status: 201, returns: issuedSchema })
  async create(
    @Body({ schema: newTokenSchema }) { name, role }: z.infer<typeof newTokenSchema>,
    @Caller() caller: Bearer,
  ): Promise<z.infer<typeof issuedSchema>> {
    return issuedView(await this.tokens.create(name, role, caller));
  }

  @Get('tokens')
  @Route({ summary: 'List tokens', roles: OPERATOR, returns: pageOf(tokenSchema) })
  async list(
    @Query({ schema: pageQuerySchema }) page: PageQuery,
  ): Promise<Page<z.infer<typeof tokenSchema>>> {
    return mapPage(await this.tokens.list(page), tokenView);
  }

  @Delete('tokens/:id')
  @Route({ summary: 'Revoke a token, and its sign-ins', roles: OPERATOR, status: 204 })
  revoke(@Param('id') id: string, @Caller() caller: Bearer): Promise<void> {
    return this.tokens.revoke(id, caller);
  }

  @Post('sign-in-codes')
  @Route({
    summary: "Make a one-time code with the caller's role",
    roles: EVERYONE,
    status: 201,
    returns: codeSchema,
  })
  async createSignInCode(@Caller() caller: Bearer): Promise<z.infer<typeof codeSchema>> {
    return { code: await this.tokens.createSignInCode(caller) };
  }

  @Post('sign-ins')
  @Route({
    summary: 'Exchange the code sent as the token for a token of one week',
    roles: EVERYONE,
    status: 201,
    returns: issuedSchema,
  })
  async signIn(@Caller() caller: Bearer): Promise<z.infer<typeof issuedSchema>> {
    return issuedView(await this.tokens.signIn(caller));
  }

  @Post('sign-outs')
  @Route({ summary: "Revoke the caller's token of one week", roles: EVERYONE, status: 204 })
  signOut(@Caller() caller: Bearer): Promise<void> {
    return this.tokens.signOut(caller);
  }
}
