#pragma once

/* PRAGMA application_id and user_version of our databases. */
enum { SCHEMA_APPLICATION_ID = 0x484c4150, SCHEMA_VERSION = 2 };
