// Replaces a Windows 10 DLL that Wine 8 lacks. Hypothesis needs it; SwiftFile does not.

#include <windows.h>

#include <ntsecapi.h>

__declspec(dllexport) BOOL WINAPI ProcessPrng(PBYTE data, SIZE_T size) {
    return RtlGenRandom(data, (ULONG)size);
}
