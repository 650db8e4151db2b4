"""The layers order the packages. Within them, no module may come to import itself."""

from graphlib import TopologicalSorter

import pytest


@pytest.mark.linux
def test_no_modules_import_each_other():
    import grimp

    graph = grimp.build_graph("framepath", exclude_type_checking_imports=True, cache_dir=None)
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    assert "framepath.screen.monitors" in imports["framepath.screen.window"]
    # The layers' one exception: a Result prints itself in a notebook.
    records = imports["framepath.results.records"]
    records -= {module for module in records if module.startswith("framepath.reports")}
    TopologicalSorter(imports).prepare()
