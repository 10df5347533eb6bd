export class ConfigError extends Error {
  constructor(code, message) {
    super(message);
    this.code = code;
  }
}
