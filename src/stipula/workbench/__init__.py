"""The workbench as an HTTP service, with the operations of the `workbench` contract."""
