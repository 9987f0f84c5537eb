import { Global, Module, type DynamicModule } from '@nestjs/common';
import { EventBus } from '../events/event-bus.js';
import { Mirror } from './mirror.js';

@Global()
@Module({ providers: [EventBus, Mirror], exports: [EventBus, Mirror] })
export class StorageModule {
  /** Shares what had to exist before the HTTP server could be made, each under its own class. */
  static with(...instances: object[]): DynamicModule {
    const providers = instances.map((useValue) => ({ provide: useValue.constructor, useValue }));
    return { module: StorageModule, providers, exports: providers };
  }
}
