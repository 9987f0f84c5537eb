// For the build, which makes the dashboard's client from it. Declaring an operation needs none of its services.
import 'reflect-metadata';
import { featureClasses } from '../features/features.module.js';
import type { Entrance, Feature } from '../features/operation.js';
import { openApiDocument } from './open-api.js';

const features = featureClasses.map(
  (type) => Reflect.construct(type, []) as Feature & { entrances?: Entrance[] },
);
console.log(
  JSON.stringify(
    openApiDocument(features.flatMap(({ entrances = [], operations }) => [...entrances, ...operations])),
  ),
);
