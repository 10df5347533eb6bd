import { applyDecorators, Controller, Injectable, Param, type PipeTransform } from '@nestjs/common';
import { ApiParam, ApiTags } from '@nestjs/swagger';
import { ProjectService } from '#governance/project-service';
import type { Project } from '#store/rows';

@Injectable()
class ProjectPipe implements PipeTransform {
  constructor(private readonly projects: ProjectService) {}

  transform(name: string): Promise<Project> {
    return this.projects.named(name);
  }
}

/** A controller below `/projects/{name}`. */
export function ProjectController(tag: string, path = ''): ClassDecorator {
  return applyDecorators(
    Controller(`projects/:name/${path}`),
    ApiTags(tag),
    ApiParam({ name: 'name', type: String }),
  );
}

/** The project that the path names; 404 if there is none. */
export function InProject(): ParameterDecorator {
  return Param('name', ProjectPipe);
}
