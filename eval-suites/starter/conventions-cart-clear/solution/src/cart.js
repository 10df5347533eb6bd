import { EventEmitter } from 'node:events';

export class Cart extends EventEmitter {
  constructor(items = []) {
    super();
    this.items = [...items];
  }

  get size() {
    return this.items.length;
  }

  clear() {
    this.items = [];
    this.emit('cart.cleared');
    return this;
  }
}
