// Runs CODE with the interpreter in PYTHON_DIRECTORY, which is relative to this executable.
// The DLL is loaded explicitly, because Windows would search only the executable's directory.

#include <Python.h>
#include <windows.h>

#define MAX_PATH_LENGTH 32768
#define PYTHON(function) ((__typeof__(&function))(void *)GetProcAddress(python, #function))

static const wchar_t *resolve_python_file(const wchar_t *name) {
    static wchar_t relative[MAX_PATH_LENGTH + MAX_PATH], full[MAX_PATH_LENGTH];
    GetModuleFileNameW(NULL, relative, MAX_PATH_LENGTH);
    wcscpy(wcsrchr(relative, L'\\'), L"\\" PYTHON_DIRECTORY L"\\");
    GetFullPathNameW(wcscat(relative, name), MAX_PATH_LENGTH, full, NULL);
    return full;
}

int wmain(int argument_count, wchar_t **arguments) {
    AddDllDirectory(resolve_python_file(L"."));
    const wchar_t *library = resolve_python_file(PYTHON_DLL);
    // Search the DLL's directory and System32 for its dependencies, never the working directory.
    DWORD search_flags = LOAD_LIBRARY_SEARCH_DLL_LOAD_DIR | LOAD_LIBRARY_SEARCH_SYSTEM32;
    HMODULE python = LoadLibraryExW(library, NULL, search_flags);
    if (!python) {
        fwprintf(stderr, L"Cannot load %ls (error %lu). Install SwiftFile again.\n", library,
                 GetLastError());
        return 1;
    }

    PyConfig config;
    PYTHON(PyConfig_InitPythonConfig)(&config);
    config.isolated = 1;
    config.parse_argv = 0;
    PYTHON(PyConfig_SetArgv)(&config, argument_count, arguments);
    PYTHON(PyConfig_SetString)(&config, &config.executable, resolve_python_file(L"python.exe"));
    PYTHON(PyConfig_SetString)(&config, &config.run_command, CODE);
    PyStatus status = PYTHON(Py_InitializeFromConfig)(&config);
    if (PYTHON(PyStatus_Exception)(status)) {
        PYTHON(Py_ExitStatusException)(status);
    }
    return PYTHON(Py_RunMain)();
}
