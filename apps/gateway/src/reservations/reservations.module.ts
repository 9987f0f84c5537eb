import { Module } from '@nestjs/common';
import { AuditModule } from '../audit/audit.module.js';
import { CatalogModule } from '../catalog/catalog.module.js';
import { IdentityModule } from '../identity/identity.module.js';
import { LinksModule } from '../links/links.module.js';
import { Amendments } from './amendments.js';
import { Announcer } from './announcer.js';
import { Attendance } from './attendance.js';
import { AutomaticHolds } from './automatic-holds.js';
import { BenchUses } from './bench-uses.js';
import { EdgeHolds } from './edge-holds.js';
import { Holds } from './holds.js';
import { Requests } from './requests.js';
import { ReservationBook } from './reservation-book.js';
import { Scheduler } from './scheduler.js';
import { Stops } from './stops.js';
import { Timetable } from './timetable.js';
import { Utilisation } from './utilisation.js';
import { Wishes } from './wishes.js';

const services = [
  Amendments,
  Attendance,
  EdgeHolds,
  Holds,
  Requests,
  ReservationBook,
  Stops,
  Timetable,
  Utilisation,
  Wishes,
];

@Module({
  imports: [AuditModule, IdentityModule, LinksModule, CatalogModule],
  providers: [BenchUses, ...services, Announcer, AutomaticHolds, Scheduler],
  exports: services,
})
export class ReservationsModule {}
