import { ProjectController } from '../http/project-scope.js';

@ProjectController('Sessions')
export class ImportController {}
