export const CONTROL_TABLES = {
  namespaces: "freshet_control_namespaces",
  entries: "freshet_control_entries",
  audit: "freshet_control_audit",
} as const;
