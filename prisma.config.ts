import { defineConfig } from 'prisma/config';

// `prisma generate` needs no schema engine, but downloads one unless this names an existing file.
process.env.PRISMA_SCHEMA_ENGINE_BINARY ??= process.execPath;

export default defineConfig({ schema: 'prisma/schema.prisma' });
