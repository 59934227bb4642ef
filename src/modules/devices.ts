import type { Module } from './module.ts';

/** The agent serves devices with no kinds or rights beyond the core's. */
export const devices: Module = { name: 'devices', kinds: [], rights: { coordinator: [], agent: [] } };
